# shellcheck shell=bash
# The npm package, the wheel and the page: built, linted, then tried outside the checkout.
command -v chromium >/dev/null || { apt-get update -qq && apt-get install -y -qq chromium; }
rm -f target/dist/conduct-verify-*.tgz target/dist/conduct_verify-*.whl
cargo xtask bindings
(
    root=$PWD
    cd bindings || exit
    cargo fmt --all --check
    cargo clippy --locked --workspace --target-dir "$root/target/bindings/host" -- -D warnings
    cargo deny check --config ../deny.toml licenses sources --hide-inclusion-graph
    PATH="$root/bindings/node_modules/.bin:$PATH"
    prettier --check --log-level warn .
    eslint --max-warnings 0
    tsc --strict
    "$CONDUCT_PYTHON" -m ruff check --config python/pyproject.toml python bench
    "$CONDUCT_PYTHON" -m ruff format --check --config python/pyproject.toml python bench
    "$CONDUCT_PYTHON" -m mypy --strict python/src/conduct_verify python/tests bench

    outside=$(mktemp -d)
    trap 'rm -rf "$outside"' EXIT
    cp --parents -r package.json package-lock.json {js,python,web}/tests "$outside"
    cd "$outside" || exit
    npm install --ignore-scripts --no-audit --no-fund --loglevel error \
        "$root"/target/dist/conduct-verify-*.tgz
    python3 -m venv --without-pip venv
    "$CONDUCT_PYTHON" -m pip --python venv/bin/python install --quiet --no-index \
        "$root"/target/dist/conduct_verify-*.whl

    cp js/tests/caller.ts caller.mts
    cp js/tests/caller.ts caller.cts
    tsc --strict --noEmit --module node16 caller.mts caller.cts
    node --test js/tests/package.test.js
    venv/bin/python -m unittest discover --start-directory python/tests
    conformance=(python3 "$root/conformance/run.py" --profile "core,strict" --stream --decodes-text)
    "${conformance[@]}" -- node js/tests/answer.js
    "${conformance[@]}" -- venv/bin/python python/tests/answer.py
    CONDUCT_PAGE="$root/target/dist/verify.html" CONDUCT_CHROMIUM=$(command -v chromium) \
        node --test web/tests/page.test.js

    # The manual's examples, as they are written.
    cp "$root"/examples/{bundle,jwks}.json .
    touch uv.lock
    awk '/^```js$/ { file = "manual.js"; next } /^```python$/ { file = "manual.py"; next }
        /^```/ { file = "" } file { print > file }' "$root/docs/bindings.md"
    node manual.js | grep '^cid:'
    venv/bin/python manual.py | grep '^cid:'
    "$CONDUCT_PYTHON" -m mypy --strict --python-executable venv/bin/python manual.py
)
