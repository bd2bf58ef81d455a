# shellcheck shell=bash
# The schemas, cases and list of rules are fresh, and the cases and rules account for each other.
cargo xtask schemas --check
cargo xtask vectors --check
cargo xtask rules --check
cargo xtask coverage

# The independent validator, which the tests in xtask/tests also run.
python3 -m venv "$CI_TOOLS/jsonschema"
"$CI_TOOLS/jsonschema/bin/pip" install --quiet --disable-pip-version-check \
    check-jsonschema==0.40.0 jsonschema==4.26.0 regress==2026.9.1
ln -sf "$CI_TOOLS/jsonschema/bin/check-jsonschema" "$CI_TOOLS/bin/"
check-jsonschema --check-metaschema spec/schemas/*.json
