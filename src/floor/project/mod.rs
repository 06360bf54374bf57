//! How a repository is set up and tested.
