//! What we post on a pull request.
