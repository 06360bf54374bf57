//! The rules of a sweep, which looks for provable bugs in code that is already there.

pub mod asked;
pub mod audit;
pub mod proof;
pub mod report;
pub mod risk;
pub mod state;
pub mod tally;
#[cfg(test)]
mod tests;
pub mod waves;
