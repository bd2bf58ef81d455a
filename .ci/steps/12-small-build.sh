# shellcheck shell=bash
# The build that only verifies, checks and reports, which the action makes.
small=(--locked --package conduct-cli --no-default-features)
cargo clippy "${small[@]}" -- -D warnings
tree=$(cargo tree "${small[@]}" --edges normal,build --prefix none --format '{p}')
if grep -E '^(conduct-(events|ledger)|hyper|postgres|rusqlite|tokio) ' <<<"$tree"; then
    echo "error: the small build depends on the packages above" >&2
    exit 1
fi

home=$(mktemp -d)
cargo build "${small[@]}"
run_small() { HOME=$home CONDUCT_HOME=$home "${CARGO_TARGET_DIR:-target}/debug/conduct" "$@"; }
run_small verify examples/bundle.json --jwks examples/jwks.json
for command in "record --events -" "pr attach --push"; do
    read -ra words <<<"$command"
    refusal=$(run_small "${words[@]}" 2>&1) && exit 1
    grep "left out of this build" <<<"$refusal"
done
rm -r "$home"
