//! Why no merge is made.

use std::{collections::BTreeMap, fmt};

use crate::domain::text::some_of;

/// Why no merge is made. Each variant names the target branch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NoMerge {
    UpToDate(String),
    /// These files have conflicts that no edit to their text resolves.
    ByHand(String, BTreeMap<String, Obstacle>),
    /// A parent has moved since a merge was verified, and these files have new conflicts.
    Outdated(String, Vec<String>),
}

/// A kind of conflict that is left to a person.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    Binary,
    Link,
    Submodule,
    /// One side changed the file, and the other has none at its path.
    Deleted,
    Renamed,
    FileAndFolder,
}

impl NoMerge {
    pub fn branch(&self) -> &str {
        let (Self::UpToDate(branch) | Self::ByHand(branch, _) | Self::Outdated(branch, _)) = self;
        branch
    }

    /// A sentence for each kind of conflict that stands in the way.
    pub fn details(&self) -> Vec<String> {
        match self {
            Self::UpToDate(_) => Vec::new(),
            Self::Outdated(_, paths) => vec![format!("They are in {}.", some_of(paths))],
            Self::ByHand(_, obstacles) => {
                let mut by_kind = BTreeMap::<_, Vec<_>>::new();
                for (path, obstacle) in obstacles {
                    by_kind.entry(obstacle).or_default().push(path);
                }
                by_kind.iter().map(|(kind, paths)| format!("{kind}: {}.", some_of(paths))).collect()
            }
        }
    }
}

impl fmt::Display for NoMerge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UpToDate(branch) => {
                write!(f, "Nothing to merge: this branch is already up to date with `{branch}`.")
            }
            Self::ByHand(branch, _) => {
                write!(f, "Nothing was merged: some conflicts with `{branch}` need a person.")
            }
            Self::Outdated(branch, _) => write!(
                f,
                "Nothing was merged: this branch or `{branch}` moved, and there are new conflicts."
            ),
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Binary => "Both sides changed a binary file",
            Self::Link => "Both sides changed a symbolic link",
            Self::Submodule => "Both sides changed a submodule",
            Self::Deleted => "One side changed a file that the other deleted or renamed",
            Self::Renamed => "A rename conflicts with the other side's changes",
            Self::FileAndFolder => "One side has a file where the other has a folder",
        })
    }
}
