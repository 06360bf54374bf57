//! The product's values and rules. Nothing here does I/O; time arrives as data.
