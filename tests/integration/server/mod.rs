//! The self-hosted service, on SQLite and on PostgreSQL.

/// Makes two tests of each function that takes a `Database`.
macro_rules! on_both_databases {
    ($($test:ident),* $(,)?) => {
        mod sqlite {
            $(#[test] fn $test() { super::$test(super::Database::Sqlite) })*
        }
        mod postgres {
            $(#[test] fn $test() { super::$test(super::Database::Postgres) })*
        }
    };
}

mod approvals;
mod ci;
mod conversation;
pub mod dashboard;
pub mod deployment;
mod endpoint;
mod intake;
mod interruptions;
mod migrations;
pub mod postgres;
pub mod process;
mod recovery;
mod scheduling;
mod setup;
mod soak;
mod tokens;
pub mod wait;
