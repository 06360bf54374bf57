//! The queue, the ledger and locks, in a database.
