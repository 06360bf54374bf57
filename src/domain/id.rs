//! Names for commits, proposals, findings and runs.

use std::{fmt, str::FromStr};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("not {what}: expected {digits} hexadecimal digits")]
pub struct InvalidId {
    what: &'static str,
    digits: usize,
}

/// Defines a string of lower-case hex digits, which is safe in a ref, a path or a comment.
macro_rules! hex_id {
    ($(#[$doc:meta])* $name:ident, $digits:literal, $what:literal) => {
        $(#[$doc])*
        #[derive(
            Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
        )]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl $name {
            const DIGITS: usize = $digits;
        }

        impl FromStr for $name {
            type Err = InvalidId;

            fn from_str(text: &str) -> Result<Self, InvalidId> {
                if text.len() == Self::DIGITS && text.bytes().all(|b| b.is_ascii_hexdigit()) {
                    Ok(Self(text.to_ascii_lowercase()))
                } else {
                    Err(InvalidId { what: $what, digits: Self::DIGITS })
                }
            }
        }

        impl TryFrom<String> for $name {
            type Error = InvalidId;

            fn try_from(text: String) -> Result<Self, InvalidId> {
                text.parse()
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

hex_id!(
    /// The full name of a git object.
    Sha, 40, "a commit"
);
hex_id!(
    /// The first 12 digits of a candidate commit.
    ProposalId, 12, "a proposal id"
);
hex_id!(
    /// Names a finding for as long as it stays open.
    FindingId, 8, "a finding id"
);
hex_id!(
    /// Names an entry of a repository's memory.
    MemoryId, 8, "a memory id"
);
hex_id!(
    /// Names a piece of advice for as long as its cause is the same.
    AdviceId, 8, "an advice id"
);
hex_id!(
    /// Names one run. Ids sort by the second at which their runs began.
    RunId, 16, "a run id"
);

impl Sha {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        &self.0[..ProposalId::DIGITS]
    }
}

impl ProposalId {
    /// The id by which a run's plan is approved.
    pub fn of_plan(run: &RunId) -> Self {
        Self(digest(&[run.as_ref()])[..Self::DIGITS].to_owned())
    }

    pub fn of(candidate: &Sha) -> Self {
        Self(candidate.short().to_owned())
    }
}

impl FindingId {
    pub fn of(parts: &[&str]) -> Self {
        Self(digest(parts)[..Self::DIGITS].to_owned())
    }
}

impl MemoryId {
    pub fn of(parts: &[&str]) -> Self {
        Self(digest(parts)[..Self::DIGITS].to_owned())
    }
}

impl AdviceId {
    pub fn of(parts: &[&str]) -> Self {
        Self(digest(parts)[..Self::DIGITS].to_owned())
    }
}

impl RunId {
    /// Derives the id from the trigger, such as one comment, so that a redelivery resumes the same
    /// run.
    pub fn caused_by(cause: &[&str], at: Timestamp) -> Self {
        Self(format!("{:08x}{}", at.as_second() as u32, &digest(cause)[..8]))
    }

    pub fn new(began: Timestamp, random: u32) -> Self {
        Self(format!("{:08x}{random:08x}", began.as_second() as u32))
    }
}

/// The SHA-256 of `parts`, in hex. Moving text from one part to the next changes it.
pub fn digest(parts: &[&str]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex::encode(hasher.finalize())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_ignore_case_and_refuse_anything_but_hex() {
        assert_eq!("3F9C2AB71E04".parse::<ProposalId>(), "3f9c2ab71e04".parse());
        assert!("3f9c2ab71e0".parse::<ProposalId>().is_err());
        assert!("../../../etc".parse::<ProposalId>().is_err());
        assert!(serde_json::from_str::<Sha>("\"HEAD\"").is_err());
    }

    #[test]
    fn a_digest_keeps_its_parts_apart() {
        assert_ne!(digest(&["ab", "c"]), digest(&["a", "bc"]));
    }
}
