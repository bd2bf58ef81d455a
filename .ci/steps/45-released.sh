# shellcheck shell=bash
# Release 0.1.0, for the tests that what it stored still opens, and that it accepts what we sign.
export CONDUCT_RELEASED="$CI_TOOLS/conduct-0.1.0"
if [[ ! -x $CONDUCT_RELEASED ]]; then
    released=$(mktemp -d)
    git archive 5806ca0 | tar -xf - -C "$released"
    (cd "$released" && CARGO_PROFILE_DEV_DEBUG=0 CARGO_INCREMENTAL=0 cargo build --locked -p conduct-cli)
    mv "$released/target/debug/conduct" "$CONDUCT_RELEASED"
    rm -rf "$released"
fi
