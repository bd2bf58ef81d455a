# shellcheck shell=bash
# The second verifier: its lints, then the conformance suite. Later tests run it with CONDUCT_PYTHON.
python3 -m venv "$CI_TOOLS/python-verifier"
export CONDUCT_PYTHON="$CI_TOOLS/python-verifier/bin/python"
"$CONDUCT_PYTHON" -m pip install --quiet --disable-pip-version-check \
    --requirement conformance/python/requirements-dev.txt
"$CONDUCT_PYTHON" -m ruff check conformance/python
"$CONDUCT_PYTHON" -m ruff format --check conformance/python
"$CONDUCT_PYTHON" -m mypy --strict conformance/python
cargo xtask conformance --profile core,strict -- "$CONDUCT_PYTHON" conformance/python/answer_case.py
