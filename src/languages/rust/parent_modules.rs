//! Finds the files that may declare a module, or a module above it.

use std::iter;

use crate::languages::paths::{folder, join, split};

/// The path of the module that the file at `path` holds, if it is a Rust file.
pub(super) fn module_of(path: &str) -> Option<&str> {
    path.strip_suffix("/mod.rs").or(path.strip_suffix(".rs"))
}

/// Each file that may declare `module` or a module above it, with the name that it would declare.
/// The nearest files come first.
pub(super) fn declaring_files(module: &str) -> impl Iterator<Item = (String, &str)> {
    let modules = iter::successors(Some(module), |inner| Some(folder(inner)));
    modules.take_while(|module| !module.is_empty()).flat_map(|module| {
        let (parent, name) = split(module);
        let inside = ["lib.rs", "main.rs", "mod.rs"].map(|file| join(parent, file));
        inside.into_iter().chain([format!("{parent}.rs")]).map(move |file| (file, name))
    })
}
