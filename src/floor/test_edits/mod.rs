//! Works out what a change did to the base's tests, from their syntax trees and those of the source.

mod checking;
mod claim;
mod comparison;
mod data;
mod difference;
mod edited;
mod files;
mod matching;
mod pairing;
mod side;
mod source;
#[cfg(test)]
mod tests;

pub(super) use self::{checking::checks_by_test, edited::EditedTests};
