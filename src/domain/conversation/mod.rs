//! The pure half of the conversation on a pull request: what was asked, what was said, and where.

pub mod address;
mod authorship;
mod chatter;
pub mod closing;
pub mod command;
pub mod conclusion;
mod consent;
mod free_text;
pub mod layout;
mod mail;
pub mod manual;
pub mod marker;
pub mod own_words;
pub mod placement;
mod quoted;
pub mod refusal;
pub mod repair;
pub mod review_state;
mod signature;
#[cfg(test)]
mod tests;
mod words;
