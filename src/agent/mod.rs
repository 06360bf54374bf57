//! The roles that a model plays, and the back ends that run them.
