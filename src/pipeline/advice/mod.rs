//! Keeps a repository's history of runs, draws advice from it, and makes the mechanical cures.

mod adviser;
mod apply;
mod home;

pub use self::adviser::Adviser;
pub(super) use self::{
    apply::{apply, edit_instead, with_no_model},
    home::FOLDER,
};
