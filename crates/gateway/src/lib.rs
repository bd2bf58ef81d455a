//! A model API proxy that records each call with its substrate.
