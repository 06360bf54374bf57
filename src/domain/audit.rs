//! Checks a receipt against itself.
