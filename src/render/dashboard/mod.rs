//! The dashboard's pages: HTML with no script, in which maud escapes every value.

mod chart;
pub mod errors;
mod health;
mod labels;
pub mod lists;
mod markdown;
mod overview;
mod parts;
mod rows;
mod run;
mod site;
mod timeline;

pub use self::{overview::Overview, run::RunPage, site::Site};

pub const STYLE: &str = include_str!("style.css");
