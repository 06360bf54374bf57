//! A strict, stateful GitHub that serves real git.
