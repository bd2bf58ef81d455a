# shellcheck shell=bash
# GitHub's API description, which the tests hold every request to, and the linters of the action.
openapi="$CI_TOOLS/octokit-openapi-24.0.0"
export GITHUB_OPENAPI="$openapi/package/generated/api.github.com.json"
if [[ ! -f $GITHUB_OPENAPI ]]; then
    need npm nodejs
    mkdir -p "$openapi"
    archive=$(npm pack --silent --pack-destination "$openapi" @octokit/openapi@24.0.0)
    tar -xzf "$openapi/$archive" -C "$openapi" package/generated/api.github.com.json
    rm "$openapi/$archive"
fi

need actionlint
need shellcheck
shellcheck action/run.sh
actionlint action/workflow.yml
# Only for a local action does actionlint read action.yml too, and check the inputs against it.
project=$(mktemp -d)
mkdir -p "$project/.git" "$project/.github/workflows"
cp action.yml "$project"
sed 's|OWNER/conduct@COMMIT|./|' action/workflow.yml >"$project/.github/workflows/conduct.yml"
(cd "$project" && actionlint)
rm -r "$project"
