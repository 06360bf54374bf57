//! All that atlasbot knows about each programming language, one folder for each.
//!
//! A language is one folder and one line in [`LANGUAGES`]. The files beside the folders hold the
//! traits that it implements, and what the languages share.
//!
//! Those files and this one depend on each other by design. The list needs the traits, and a
//! question such as "is this path a test?" is put to every language in the list, even while one
//! language is answering another.

pub mod checkers;
pub mod commands;
pub mod conventions;
pub mod declarations;
pub mod files;
mod go;
pub mod idioms;
mod javascript;
pub mod listing;
pub mod manifest;
pub mod modules;
pub mod other;
pub mod packages;
pub mod planting;
pub mod probes;
mod python;
pub mod results;
pub mod runners;
mod rust;
pub mod scopes;
pub mod script;
pub mod shell;
pub mod syntax;
pub mod test_code;
pub mod versioning;

use self::{
    checkers::Checkers, commands::Commands, declarations::Declarations, files::Files,
    idioms::Idioms, modules::Modules, packages::Packages, runners::Runners, syntax::Syntax,
    test_code::syntax::TestSyntax,
};
pub use crate::domain::{paths, text::pattern};

/// Everything that is particular to one language.
pub trait Language:
    Checkers
    + Commands
    + Declarations
    + Files
    + Idioms
    + Modules
    + Packages
    + Runners
    + Syntax
    + TestSyntax
{
}

impl<T> Language for T where
    T: Checkers
        + Commands
        + Declarations
        + Files
        + Idioms
        + Modules
        + Packages
        + Runners
        + Syntax
        + TestSyntax
{
}

pub const LANGUAGES: [&dyn Language; 5] =
    [&python::Python, &javascript::JavaScript, &rust::Rust, &go::Go, &other::Other];
