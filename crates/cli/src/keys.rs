//! The user's own keys: the keyring, or `CONDUCT_SIGNING_KEY`.
