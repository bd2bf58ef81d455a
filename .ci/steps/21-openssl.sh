# shellcheck shell=bash
# The recipes in docs/keys.md and docs/signing.md.
need jq
need openssl
