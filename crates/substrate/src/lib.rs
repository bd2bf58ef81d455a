//! The substrate fingerprint: which model, SDK and lockfile a call ran on.
