# shellcheck shell=bash
# The second verifier: its lints, then the conformance suite. Later tests run it with CONDUCT_PYTHON.
python3 -m venv "$CI_TOOLS/python-verifier"
export CONDUCT_PYTHON="$CI_TOOLS/python-verifier/bin/python"
"$CONDUCT_PYTHON" -m pip install --quiet --disable-pip-version-check \
    --requirement conformance/python/requirements-dev.txt
"$CONDUCT_PYTHON" -m ruff check conformance
"$CONDUCT_PYTHON" -m ruff format --check conformance
"$CONDUCT_PYTHON" -m mypy --strict conformance/run.py conformance/python
python3 conformance/run.py --profile core,strict --stream -- \
    "$CONDUCT_PYTHON" conformance/python/answer_case.py
