//! `fix ci`.

use crate::{
    bot::{handled::Handled, job::Job},
    gate::Flow,
};

pub(super) fn run(_job: Job) -> Flow<Handled> {
    todo!()
}
