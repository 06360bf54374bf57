//! A sweep, which reads existing code in waves and reports the bugs that it can prove.

mod context;
mod files;
mod proof;
mod reading;
mod recheck;
mod repair;
mod run;
mod store;
mod sweeper;

pub(super) use self::repair::without_fixed;
pub use self::{recheck::rerun, repair::order_to_fix, run::sweep, store::SweepStore};
