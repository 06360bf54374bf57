//! The Prometheus metrics. None carries a repository's name, since `/metrics` has no password.

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use jiff::Timestamp;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Registry, Unit};

use crate::domain::delivery::{Depth, Work};
use crate::domain::history::Usage;

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels<const N: usize> = [(&'static str, &'static str); N];

pub struct Metrics {
    registry: Registry,
    webhooks: Family<Labels<1>, Counter>,
    webhook_time: Histogram,
    jobs: Family<Labels<2>, Counter>,
    job_time: Family<Labels<1>, Histogram>,
    redeliveries: Counter,
    depth: Family<Labels<1>, Gauge>,
    oldest_waiting: Gauge,
    tokens_today: Gauge<u64, AtomicU64>,
    dollars_today: Gauge<f64, AtomicU64>,
    disk: Gauge<u64, AtomicU64>,
}

impl Metrics {
    pub fn new() -> Self {
        let mut it = Self {
            registry: Registry::with_prefix("atlasbot"),
            webhooks: Family::default(),
            webhook_time: Histogram::new(exponential_buckets(0.001, 2.5, 11)),
            jobs: Family::default(),
            job_time: Family::new_with_constructor(|| {
                Histogram::new(exponential_buckets(0.25, 3.0, 10))
            }),
            redeliveries: Counter::default(),
            depth: Family::default(),
            oldest_waiting: Gauge::default(),
            tokens_today: Gauge::default(),
            dollars_today: Gauge::default(),
            disk: Gauge::default(),
        };
        let registry = &mut it.registry;
        registry.register("webhooks", "Webhook requests answered", it.webhooks.clone());
        registry.register_with_unit(
            "webhook",
            "Time to answer a webhook",
            Unit::Seconds,
            it.webhook_time.clone(),
        );
        registry.register("jobs", "Attempts at deliveries", it.jobs.clone());
        registry.register_with_unit(
            "job",
            "Time taken by an attempt",
            Unit::Seconds,
            it.job_time.clone(),
        );
        registry.register(
            "redeliveries",
            "Missed deliveries asked for again",
            it.redeliveries.clone(),
        );
        registry.register("queue_deliveries", "Deliveries in the queue", it.depth.clone());
        registry.register_with_unit(
            "queue_oldest",
            "Age of the oldest waiting delivery",
            Unit::Seconds,
            it.oldest_waiting.clone(),
        );
        registry.register(
            "tokens_today",
            "Tokens spent since midnight UTC",
            it.tokens_today.clone(),
        );
        registry.register(
            "dollars_today",
            "Dollars spent since midnight UTC",
            it.dollars_today.clone(),
        );
        registry.register_with_unit(
            "disk",
            "Size of mirrors and caches at the last collection",
            Unit::Bytes,
            it.disk.clone(),
        );
        it
    }

    pub fn count_webhook(&self, outcome: &'static str, took: Duration) {
        self.webhooks.get_or_create(&[("outcome", outcome)]).inc();
        self.webhook_time.observe(took.as_secs_f64());
    }

    pub fn count_job(&self, work: Work, outcome: &'static str, took: Duration) {
        self.jobs.get_or_create(&[("work", work.as_str()), ("outcome", outcome)]).inc();
        self.job_time.get_or_create(&[("work", work.as_str())]).observe(took.as_secs_f64());
    }

    pub fn count_redelivery(&self) {
        self.redeliveries.inc();
    }

    pub fn set_disk(&self, bytes: u64) {
        self.disk.set(bytes);
    }

    pub fn set_depth(&self, depth: &Depth) {
        for (state, count) in
            [("waiting", depth.waiting), ("running", depth.running), ("failed", depth.failed)]
        {
            self.depth.get_or_create(&[("state", state)]).set(count);
        }
        let age = depth.oldest_waiting.map(|since| Timestamp::now().duration_since(since));
        self.oldest_waiting.set(age.unwrap_or_default().as_secs());
    }

    pub fn set_usage(&self, today: Usage) {
        self.tokens_today.set(today.tokens);
        self.dollars_today.set(today.dollars);
    }

    pub fn encode(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("a String takes any text");
        text
    }
}
