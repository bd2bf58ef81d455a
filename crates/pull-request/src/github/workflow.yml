# This file belongs at .github/workflows/conduct.yml. In both jobs, the action is named as the
# repository that holds your copy of conduct, and a full commit id.
name: conduct

on:
  pull_request:
    types: [opened, reopened, synchronize, edited, closed]
  merge_group:
  schedule:
    - cron: "23 5 * * *"
  workflow_dispatch:

permissions:
  checks: write
  contents: read
  pull-requests: write

# One run at a time for a pull request, so that two never both write its comment.
concurrency: conduct-${{ github.event.pull_request.number || github.event.merge_group.head_sha || 'recent' }}

jobs:
  record:
    if: github.event.pull_request.state == 'open' || github.event_name == 'merge_group'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/conduct@COMMIT
        with:
          command: check
          require-agent-commits: true

  outcome:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch' || (github.event.action == 'closed' && github.event.pull_request.merged)
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/conduct@COMMIT
        with:
          command: outcome
