//! The four `fix` commands that make a pull request ready to merge.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Repair {
    Ci,
    Comments,
    Conflicts,
    Coverage,
}

impl Repair {
    pub(super) fn asked_by(text: &str) -> Option<Self> {
        match text {
            "fix ci" => Some(Self::Ci),
            "fix comments" => Some(Self::Comments),
            "fix conflicts" => Some(Self::Conflicts),
            "fix coverage" => Some(Self::Coverage),
            _ => None,
        }
    }
}
