//! Content-free agent events, their store, and the records built from them.
