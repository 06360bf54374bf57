//! `learn`: has a skill written about a topic.

use super::requests::start;
use crate::{
    bot::{handled::Handled, job::Job},
    domain::{conversation::refusal::Refusal, learn},
    gate::Flow,
    pipeline::AtlasOrder,
};

pub(super) fn run(job: Job, topic: &str) -> Flow<Handled> {
    let request = learn::request(topic).map_err(|bad| Refusal::BadRequest(bad.to_string()))?;
    let order = AtlasOrder::new(job.head.clone(), request);
    start(job, order)
}
