//! The webhook service and its workers.
