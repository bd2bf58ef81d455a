//! Signing keys for conduct records, kept in files.
