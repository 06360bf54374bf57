//! Scores reviews against the findings that a case expects.
