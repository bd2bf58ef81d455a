# shellcheck shell=bash
# Tests of the shared ledger each start a server of their own, on loopback.
if ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null && ! command -v initdb >/dev/null; then
    if [[ $EUID == 0 ]]; then
        # The server runs as `nobody` then, who may not be able to read $CI_TOOLS.
        apt-get update --quiet && apt-get install --quiet --yes postgresql
    else
        need initdb postgresql
    fi
fi
