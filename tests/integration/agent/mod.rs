//! The agent back ends.
