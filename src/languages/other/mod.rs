//! Every language that has no folder of its own, through TAP, JUnit XML and CTest.

mod checkers;
mod commands;
mod compilers;
mod ctest;
mod declarations;
mod files;
pub mod junit;
mod packages;
pub mod reports;
mod runners;
pub mod scripts;
mod tap;
mod targets;
#[cfg(test)]
mod tests;

pub struct Other;

impl super::idioms::Idioms for Other {}

impl super::modules::Modules for Other {}
