//! The Action, the workflows and the package.
