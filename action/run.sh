#!/usr/bin/env bash
# Turns the inputs of action.yml into a conduct command. They arrive as variables, so none is code.
set -euo pipefail

refuse() {
    echo "error: $1" >&2
    exit 2
}

switch() {
    case $2 in
    true | True | TRUE) args+=("--$1") ;;
    false | False | FALSE) ;;
    *) refuse "$1 must be true or false" ;;
    esac
}

args=(--github ${INPUT_CHECK_NAME:+"--check-name=$INPUT_CHECK_NAME"})
case $INPUT_COMMAND in
check)
    args+=(${INPUT_BUNDLE:+"--bundle=$INPUT_BUNDLE"} ${INPUT_JWKS:+"--jwks=$INPUT_JWKS"})
    switch fail-closed "$INPUT_FAIL_CLOSED"
    switch require-agent-commits "${INPUT_REQUIRE_AGENT_COMMITS:-false}"
    ;;
outcome)
    args+=("--window=$INPUT_WINDOW")
    [[ $GITHUB_EVENT_NAME == pull_request* ]] || args+=(--recent)
    ;;
*) refuse "command must be check or outcome" ;;
esac
exec "$INPUT_BINARY" pr "$INPUT_COMMAND" "${args[@]}"
