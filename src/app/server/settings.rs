//! The operator's `[server]` section.

use std::{
    num::{NonZeroU16, NonZeroU32},
    time::Duration,
};

use schemars::JsonSchema;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};

/// The webhook service and its workers.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "ServerSettings")]
pub struct Settings {
    /// The address that `serve` listens on, unless `--listen` is given.
    pub listen: String,
    /// How many reviews and requests one process runs at once. Approvals have workers of their own.
    pub workers: NonZeroU16,
    /// The users and organisations whose repositories are served. Empty serves every installation.
    pub owners: Vec<String>,
    /// Once this many tokens have been spent since midnight UTC, new runs are refused.
    pub daily_tokens: Option<u64>,
    /// Once this many dollars have been spent since midnight UTC, new runs are refused. It needs `model.prices`.
    pub daily_dollars: Option<f64>,
    /// The dashboard's password. The dashboard is off without it.
    #[serde(skip_serializing)]
    #[schemars(with = "Option<String>")]
    pub admin_token: Option<SecretString>,
    /// How often a delivery is tried before the pull request is told that it failed.
    pub attempts: NonZeroU32,
    /// The wait before a delivery's second attempt. It triples each time, up to 15 minutes.
    pub retry_seconds: u32,
    /// How long a worker may be silent before its jobs go to another. At least 5.
    pub lease_seconds: u32,
    /// How long runs get to finish after SIGTERM, before they are handed back to the queue.
    pub drain_seconds: u32,
    /// How often to ask GitHub for deliveries that did not arrive. 0 never asks.
    pub catch_up_seconds: u32,
    /// The size that mirrors and caches in the data folder are trimmed to, least recently used first.
    pub disk_budget_mb: u64,
    /// How long run records, receipts and the record of deliveries are kept.
    pub keep_days: NonZeroU16,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            listen: "127.0.0.1:8080".to_owned(),
            workers: const { NonZeroU16::new(2).unwrap() },
            owners: Vec::new(),
            daily_tokens: None,
            daily_dollars: None,
            admin_token: None,
            attempts: const { NonZeroU32::new(5).unwrap() },
            retry_seconds: 2,
            lease_seconds: 15,
            drain_seconds: 25,
            catch_up_seconds: 300,
            disk_budget_mb: 20 * 1024,
            keep_days: const { NonZeroU16::new(30).unwrap() },
        }
    }
}

impl Settings {
    /// apalis counts heartbeats in whole seconds, so it would take a shorter lease for a death.
    pub fn lease(&self) -> Duration {
        Duration::from_secs(self.lease_seconds.max(5).into())
    }

    pub(super) fn keep(&self) -> Duration {
        Duration::from_hours(24 * u64::from(self.keep_days.get()))
    }
}
