//! Tie a pull request to the conduct records behind it.
