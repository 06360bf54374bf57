//! Finds out what a call leads to, through scopes, imports and declared types.
//!
//! Each language's [`Scoping`] reads a file into [`Scopes`], and the [`Resolver`] follows names
//! from there in the same way for all of them. It gives no answer where it would have to guess.

mod members;
mod model;
mod reader;
mod reference;
mod resolver;
mod scoping;
mod sources;

pub use self::{
    model::{Call, DefinitionKind},
    resolver::{Callee, Resolver},
    scoping::{ScopeCache, Scoping},
    sources::{File, Sources, Symbol, defined_names},
};
pub(super) use self::{
    model::{DEFAULT, EXPORTED},
    reader::{Place, Reader},
    reference::{Reference, Root, Step},
    scoping::Rules,
};
