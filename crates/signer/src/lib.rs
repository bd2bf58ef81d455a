//! Build and sign conduct records.
