//! Repositories and commands that the tests share.
