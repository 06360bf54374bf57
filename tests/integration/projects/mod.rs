//! Test runners and project set-up.
