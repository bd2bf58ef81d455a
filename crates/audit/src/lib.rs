//! From a compromised package to the agent decisions to review.
