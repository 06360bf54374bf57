//! Notices what keeps going wrong in a repository's runs, and names the cure.

mod piece;

pub use self::piece::Advice;
