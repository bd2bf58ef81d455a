//! Verify signed conduct records offline.
