//! Mirrors, worktrees, diffs, commits and pushes.

mod absent;
mod branch;
mod checkout;
mod commits;
mod depth;
mod diff;
mod first_checkout;
mod form;
mod history;
mod history_cache;
mod ids;
mod installed;
mod inventory;
mod lfs;
mod linguist;
mod merge;
mod moves;
mod packs;
mod partial;
mod records;
mod refusal;
mod remote;
mod repack;
mod repo;
mod shallow;
mod shared_record;
mod staging;
mod submodules;
mod tags;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod transfer;
mod transport;
mod tree;
mod tuning;
mod upstream;
mod visible_history;
mod worktree;

pub use branch::Untracked;
pub use commits::{Conflict, Edit};
pub use depth::{Keep, Reach};
pub use form::in_form_of;
use ids::{oid, sha};
pub use merge::Merge;
pub use records::Records;
pub use remote::{PushError, Remote};
pub use repack::repack;
pub use repo::Repo;
pub use shared_record::SharedRecord;
pub use worktree::{LazyWorktree, Worktree};
