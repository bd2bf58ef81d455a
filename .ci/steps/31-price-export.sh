# shellcheck shell=bash
# The lints of the script behind `cargo xtask prices`, which installs its package only when it runs.
"$CONDUCT_PYTHON" -m ruff check --config conformance/pyproject.toml xtask/prices
"$CONDUCT_PYTHON" -m ruff format --check --config conformance/pyproject.toml xtask/prices
"$CONDUCT_PYTHON" -m mypy --strict --ignore-missing-imports xtask/prices
