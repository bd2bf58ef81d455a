//! Opening the user's ledger.
