//! The two services that tests simulate, both over HTTP.

pub mod github;
pub mod model;
