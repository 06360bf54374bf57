//! The dashboard's pages: HTML with no script, in which maud escapes every value.

mod chart;
mod overview;
mod parts;
mod run;

pub use self::{overview::Overview, run::RunPage};

pub const STYLE: &str = include_str!("style.css");
