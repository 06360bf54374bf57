//! `atlasbot replay`: what reviews would have said about the last commits of this branch.

use anyhow::{Result, anyhow, ensure};
use serde::Serialize;

use super::Local;
use crate::{
    agent::Availability,
    app::{
        Exit,
        cli::{Format, ReplayArgs},
        console,
    },
    domain::{
        id::Sha,
        receipt::Receipt,
        replay::{Commit, Reviewed},
        request::Request,
        text::counted,
        verdict::Status,
    },
    pipeline::{self, Engine, ReviewParams, Run},
    render::terminal::replay,
};

/// What `--format json` prints. Both lists have the oldest commit first.
#[derive(Default, Serialize)]
struct Report<'a> {
    receipts: Vec<&'a Receipt>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<FailedReview<'a>>,
}

#[derive(Serialize)]
struct FailedReview<'a> {
    commit: &'a Sha,
    error: &'a str,
}

impl Local<'_> {
    pub fn replay_history(&self, args: &ReplayArgs) -> Result<Exit> {
        let agents = match args.model {
            true => Availability::Ready(self.context.require_agents("replay --model")?),
            false => Availability::Off,
        };
        let (engine, head) = (self.context.engine_with(agents)?, self.head()?);
        // A mistake in the settings would fail every review alike, so it is reported once.
        engine.policy(&self.repo, &head)?;
        let commits = self.last_commits(&head, args.last as usize)?;
        self.mention_left_out(&head)?;

        let (total, mut reviews) = (commits.len(), Vec::new());
        for (number, commit) in (1..).zip(commits) {
            console::relay(&replay::heading(number, total, &commit));
            let result = self.review_commit(&engine, &head, &commit);
            if result.is_err() && self.context.cancel.is_cancelled() {
                break;
            }
            let result = result
                .inspect_err(console::complain)
                .map_err(|error| console::scrub(&format!("{error:#}")));
            reviews.push(Reviewed { commit, result });
        }

        // The reviews that finished before an interruption are still worth reading.
        let report = Report::of(&reviews);
        match args.output.format {
            Format::Text => console::print(&replay::report(console::style(), &reviews))?,
            Format::Json => console::print_json(&report)?,
        }
        self.context.check_interrupted()?;
        let failed = report.errors.len();
        ensure!(failed == 0, "{failed} of {} could not be reviewed", counted(total, "commit"));
        let all_verified = report.receipts.iter().all(|it| it.status == Status::Verified);
        Ok(if all_verified { Exit::Success } else { Exit::Failure })
    }

    /// The last `wanted` commits. If there are fewer, a note says why.
    fn last_commits(&self, head: &Sha, wanted: usize) -> Result<Vec<Commit>> {
        let commits = self.repo.first_parent_history(head, wanted)?;
        let why = match self.repo.is_shallow_clone() {
            true => {
                let missing = wanted - commits.len();
                format!("this clone is shallow, and `git fetch --deepen {missing}` gets more")
            }
            false => "the first commit has no parent to compare it with".to_owned(),
        };
        match commits.len() {
            0 => return Err(anyhow!("there is no commit to review: {why}")),
            found if found < wanted => {
                console::note(&format!("only {} can be reviewed: {why}", counted(found, "commit")));
            }
            _ => {}
        }
        Ok(commits)
    }

    /// Reviews `commit` as if it were a pull request, with the settings of `head`.
    fn review_commit(&self, engine: &Engine, head: &Sha, commit: &Commit) -> Result<Receipt> {
        let request = Request::describing(commit.subject());
        let order = ReviewParams::new(commit.parent.clone(), commit.id.clone(), request);
        pipeline::review(&Run::begin(engine, self.start(head))?, &order)
    }
}

impl<'a> Report<'a> {
    fn of(reviews: &'a [Reviewed]) -> Self {
        let mut report = Self::default();
        for Reviewed { commit, result } in reviews {
            match result {
                Ok(receipt) => report.receipts.push(receipt),
                Err(error) => report.errors.push(FailedReview { commit: &commit.id, error }),
            }
        }
        report
    }
}
