//! `fix coverage`: tests for what this branch changes.

use anyhow::Result;

use super::{Local, atlas::as_error, base, branch::LocalBranch};
use crate::{
    app::{Exit, cli::Format, console},
    domain::{
        conversation::refusal::Refusal,
        repair::coverage::{self, Uncoverable},
    },
    gate::{self, Stop},
    pipeline::AtlasOrder,
};

impl Local<'_> {
    pub(super) fn fix_coverage(&self, base: Option<&str>, format: Format) -> Result<Exit> {
        let head = self.head()?;
        let target = match base {
            Some(name) => base::named(&self.repo, name)?,
            None => base::by_default(&self.repo, &head)?,
        };
        if self.repo.merge_base(&target, &head)? == head {
            base::refuse_uncommitted_work(&self.repo)?;
        }
        self.context.require_agents("fix coverage")?;
        self.mention_left_out(&head)?;
        let order = AtlasOrder::new(head, coverage::request(target));
        match gate::start(&mut LocalBranch::of(self)?, &order) {
            Err(Stop::Refused(Refusal::Uncoverable(done @ Uncoverable::NothingLeft(_)))) => {
                console::note(&done.to_string());
                Ok(Exit::Success)
            }
            end => self.present(end.map_err(as_error)?, format),
        }
    }
}
