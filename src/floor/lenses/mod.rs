//! The checks that read a change without running its tests.
