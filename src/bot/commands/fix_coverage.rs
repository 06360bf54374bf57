//! `fix coverage`.

use super::requests::start;
use crate::{
    bot::{handled::Handled, job::Job},
    domain::repair::coverage,
    gate::Flow,
    pipeline::AtlasOrder,
};

pub(super) fn run(job: Job) -> Flow<Handled> {
    let order = AtlasOrder::new(job.head.clone(), coverage::request(job.tip.clone()));
    start(job, order)
}
