//! The deterministic lenses: everything that can be known without a model.

pub mod lenses;
pub mod project;
pub mod runners;
pub mod syntax;
