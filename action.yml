name: conduct
description: Check the conduct record of a pull request, or report whether a merge was reverted

inputs:
  command:
    description: "`check` for an open pull request or a merge queue; `outcome` for a merged one, or for all recent merges when the event has no pull request"
    default: check
  token:
    description: The token that posts the check and the comment
    default: ${{ github.token }}
  check-name:
    description: The name of the check, if not "Conduct record" or "Conduct outcome"
  fail-closed:
    description: With `check`, whether a neutral conclusion becomes a failure (`true` or `false`)
    default: "false"
  require-agent-commits:
    description: With `check`, whether to fail when a commit that names a coding agent as its author or co-author is not bound (`true` or `false`)
    default: "false"
  bundle:
    description: With `check`, a bundle file to check in place of the committed one
  jwks:
    description: With `check`, a key set to trust in place of the base branch's. Never a file that the pull request can change
  window:
    description: With `outcome`, for how long after a merge a revert counts
    default: 7d
  binary:
    description: The path of a `conduct` that is already installed. Without it, the action builds its own

runs:
  using: composite
  steps:
    - id: sources
      if: inputs.binary == ''
      shell: bash
      working-directory: ${{ github.action_path }}
      run: echo "hash=$(find Cargo.* crates -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)" >>"$GITHUB_OUTPUT"

    - id: cache
      if: inputs.binary == ''
      uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/conduct
        key: conduct-${{ runner.os }}-${{ runner.arch }}-${{ steps.sources.outputs.hash }}

    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      # In the workspace, the pull request's own Cargo and rustup settings would apply to this build.
      working-directory: ${{ github.action_path }}
      run: cargo install --locked --no-default-features --path crates/cli --root "$RUNNER_TEMP/conduct"

    - shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        INPUT_BINARY: ${{ inputs.binary || format('{0}/conduct/bin/conduct', runner.temp) }}
        INPUT_BUNDLE: ${{ inputs.bundle }}
        INPUT_CHECK_NAME: ${{ inputs.check-name }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_FAIL_CLOSED: ${{ inputs.fail-closed }}
        INPUT_JWKS: ${{ inputs.jwks }}
        INPUT_REQUIRE_AGENT_COMMITS: ${{ inputs.require-agent-commits }}
        INPUT_WINDOW: ${{ inputs.window }}
      run: bash "$GITHUB_ACTION_PATH/action/run.sh"
