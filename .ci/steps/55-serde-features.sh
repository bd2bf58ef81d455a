# shellcheck shell=bash
# Any crate in a user's build can turn these on. No byte and no verdict may change.
cargo test --locked --tests \
    --package conduct-canonical-json --package conduct-record-model \
    --package conduct-signer --package conduct-verifier \
    --features serde_json/preserve_order,serde_json/arbitrary_precision -- --include-ignored
