//! From time to time, trims this machine's disk and the shared database.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use jiff::Timestamp;

use super::{disk::Disk, service::Service};
use crate::domain::health::Dependency;

const PERIOD: Duration = Duration::from_mins(10);

pub async fn keep_tidy(service: Arc<Service>, disk: Disk) {
    loop {
        // The disk is trimmed first, because deleting rows fails on a full disk.
        for tidied in [trim_disk(&service, disk.clone()).await, trim_database(&service).await] {
            if let Err(error) = tidied {
                tracing::warn!("cannot tidy up: {error:#}");
            }
        }
        tokio::time::sleep(PERIOD).await;
    }
}

async fn trim_disk(service: &Arc<Service>, disk: Disk) -> Result<()> {
    let budget = service.settings.disk_budget_mb.saturating_mul(1024 * 1024);
    let used = service.blocking(move |_| disk.collect(budget)).await?;
    service.metrics.set_disk(used);
    let excess = (used > budget).then_some("the repositories in use exceed server.disk_budget_mb");
    if let Some(excess) = excess {
        tracing::warn!(used, budget, "{excess}");
    }
    service
        .blocking(move |service| {
            service.store.note_health(Dependency::Disk, excess, None);
            Ok(())
        })
        .await
}

async fn trim_database(service: &Arc<Service>) -> Result<()> {
    if !service.queue.claim_periodic("tidy", PERIOD).await? {
        return Ok(());
    }
    let cutoff = Timestamp::now() - service.settings.keep();
    let deliveries = service.queue.forget_before(cutoff).await?;
    let runs = service.blocking(move |service| service.store.forget_before(cutoff)).await?;
    tracing::debug!(deliveries, runs, "forgot old records");
    Ok(())
}
