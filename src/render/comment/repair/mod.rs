//! What the `fix` commands that make a pull request ready to merge have to say.

pub mod ci;
