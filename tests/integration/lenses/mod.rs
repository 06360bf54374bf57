//! The checks that run no tests.
