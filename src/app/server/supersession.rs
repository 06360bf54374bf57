//! Stops an automatic review once its pull request has another head.
//!
//! Deliveries come late and out of order, and a review takes whatever head it finds when it
//! starts. So a later delivery is only a reason to ask GitHub how things stand.

use std::{convert::Infallible, sync::Arc};

use anyhow::Result;
use tokio::time::sleep;

use super::{
    tenure::{GLANCE, Stop, Tenure},
    worker::Worker,
};
use crate::{
    domain::delivery::Work,
    github::{EventKind, Number},
    store::queue::Lease,
};

impl Worker {
    /// Runs until dropped.
    pub(super) async fn supersede(self: &Arc<Self>, lease: &Lease, tenure: &Tenure) -> Infallible {
        let mut considered = None;
        while lease.work == Work::Review && tenure.stopped().is_none() {
            sleep(GLANCE).await;
            let rival = self.service.queue.latest_rival(lease).await.unwrap_or_default();
            if rival > considered {
                considered = rival;
                // Without an answer, go by the order of arrival, which is nearly always right.
                let is_current = self.is_on_live_head(lease).await.unwrap_or(false);
                tracing::info!(is_current, "a later delivery names another head");
                if !is_current {
                    tenure.stop(Stop::Superseded);
                }
            }
        }
        std::future::pending().await
    }

    async fn is_on_live_head(self: &Arc<Self>, lease: &Lease) -> Result<bool> {
        let number = Number(lease.subject.number);
        self.with_client(self.leased_event(lease).await?, move |_, client, event| {
            let live = client.pull_request(number)?.head.sha;
            if matches!(event.kind, EventKind::PullRequest { head: Some(head), .. } if head == live)
            {
                return Ok(true);
            }
            // With one run at a time, a check in progress is this review's.
            Ok(client.last_check_run(&live, number)?.is_some_and(|run| run.conclusion.is_none()))
        })
        .await
    }
}
