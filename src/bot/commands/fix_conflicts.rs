//! `fix conflicts`: merges the target branch into the pull request's.

use super::requests::start;
use crate::{
    bot::{handled::Handled, job::Job},
    domain::repair::conflicts,
    gate::Flow,
    pipeline::AtlasOrder,
};

pub(super) fn run(job: Job) -> Flow<Handled> {
    let order = AtlasOrder::new(job.head.clone(), conflicts::request(job.merge_target()));
    start(job, order)
}
