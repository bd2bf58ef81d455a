# shellcheck shell=bash
# The real model SDKs, for the tests that run the gateway's docs. They call only a loopback provider.
need python3 python
need node nodejs
need npm nodejs
need curl
need jq
need nginx
export CONDUCT_TEST_SDKS="$CI_TOOLS/sdks"
python3 -m venv "$CONDUCT_TEST_SDKS/venv"
"$CONDUCT_TEST_SDKS/venv/bin/pip" install --quiet --disable-pip-version-check \
    --requirement crates/cli/tests/sdks/requirements.txt
cp crates/cli/tests/sdks/{package.json,package-lock.json,eslint.config.mjs} "$CONDUCT_TEST_SDKS"
npm ci --prefix "$CONDUCT_TEST_SDKS" --ignore-scripts --no-audit --no-fund --loglevel error

# The page's snippets are the only code that uses them. Each is linted as a file of its own.
rm -rf "$CONDUCT_TEST_SDKS/snippets"
mkdir "$CONDUCT_TEST_SDKS/snippets"
awk -v dir="$CONDUCT_TEST_SDKS/snippets" '
    /^```python$/ { file = dir "/line_" NR ".py"; next }
    /^```js$/ { file = dir "/line_" NR ".mjs"; next }
    /^```/ { file = "" }
    file { print > file }' docs/gateway-sdks.md
(
    python_style="$PWD/conformance/pyproject.toml"
    cd "$CONDUCT_TEST_SDKS" || exit
    venv/bin/ruff check --config "$python_style" snippets/*.py
    venv/bin/ruff format --check --config "$python_style" snippets/*.py
    venv/bin/mypy --strict snippets/*.py
    node_modules/.bin/eslint --max-warnings 0 eslint.config.mjs snippets/*.mjs
)
