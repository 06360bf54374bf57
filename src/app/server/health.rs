//! What workers report about their health, and what the dashboard gathers to judge it.

use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;

use super::{limits, service::Service};
use crate::{
    agent::Availability,
    domain::{
        health::{Dependency, Trouble, Vitals},
        history::Usage,
    },
    pipeline::Engine,
};

/// A worker that starts may have other settings, so it withdraws what the old ones caused. Whether
/// the model takes its key is known only after a call.
pub fn at_start(engine: &Engine) {
    let store = engine.store();
    let missing_key = match engine.agents() {
        Availability::Ready(_) => None,
        Availability::NoKey(reason) => Some(reason.as_str()),
        Availability::Off => {
            store.note_health(Dependency::Model, None, None);
            store.note_health(Dependency::Answers, None, None);
            None
        }
    };
    store.note_health(Dependency::ModelKey, missing_key, None);
    store.note_health(Dependency::DailyCap, None, None);
}

/// `cap` is why the job could not have spent anything, if so.
pub fn after_job(engine: &Engine, cap: Option<&str>) {
    engine.store().note_health(Dependency::DailyCap, cap, None);
    if let Some(probed) = engine.probed_sandbox() {
        engine.store().note_health(Dependency::Sandbox, probed.err(), None);
    }
}

pub async fn vitals(service: &Arc<Service>, has_worker: bool, today: Usage) -> Result<Vitals> {
    let depth = service.queue.depth().await?;
    let unwritable = service.queue.probe().await.err().map(|error| error.to_string());
    let read = move |Service { store, settings, .. }: &Service| {
        // The cap is reached before any job meets it, and a worker elsewhere may have its own.
        let (now, cap) = (Timestamp::now(), limits::spending_refusal(settings, today));
        let mut troubles = store.troubles()?;
        troubles.retain(|trouble| {
            trouble.dependency != Dependency::DailyCap
                || cap.is_none() && trouble.last_seen >= limits::midnight(now)
        });
        troubles.extend(cap.map(|message| Trouble {
            dependency: Dependency::DailyCap,
            message,
            run: None,
            last_seen: now,
            times: 1,
        }));
        let (retrying, failed) = (store.retrying()?, store.recent_failures()?);
        Ok(Vitals { depth, has_worker, unwritable, troubles, retrying, failed })
    };
    service.blocking(read).await
}
