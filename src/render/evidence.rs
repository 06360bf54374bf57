//! The floor's evidence in a few plain rows.
