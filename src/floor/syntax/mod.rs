//! Syntax trees for the languages that we parse.
