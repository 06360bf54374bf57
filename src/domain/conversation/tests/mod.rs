//! Tests that read whole comments.

mod approvals;
mod chatter;
mod commands;
mod mail;
mod repairs;
