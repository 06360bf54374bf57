//! Conversations on a pull request.
