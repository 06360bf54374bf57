//! What the comments of the `fix` commands say that those of other runs do not.

pub(super) mod conflicts;
