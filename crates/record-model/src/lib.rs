//! Types, shapes, claim table and folds of signed conduct records.
