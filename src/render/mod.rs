//! Turns values into what people and other programs read. Nothing here does I/O.

pub mod annotation;
mod ci;
pub mod comment;
pub mod dashboard;
pub mod evidence;
mod expectations;
mod merge;
mod reproduction;
pub mod sarif;
mod skill;
mod sweep;
pub mod terminal;
