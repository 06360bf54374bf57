//! Records what becomes of each run, as it happens. Only the dashboard reads this, so an error is
//! logged and stops nothing.

use anyhow::Result;

use super::{
    Store,
    sql::{Statement, sql},
};
use crate::domain::{
    delivery::Subject,
    history::RunCause,
    id::{ProposalId, RunId, Sha},
    receipt::{Receipt, RunKind},
    run_state::RunState,
};

impl Store {
    pub fn note_cause(&self, run: &RunId, cause: &RunCause) {
        self.note(sql!("UPDATE runs SET url = $2 WHERE id = $1", run.as_ref(), cause.url.as_str()));
        self.note_delivery(run, &cause.delivery);
    }

    /// Records that `delivery` began the run, continued it or decided about it.
    pub fn note_delivery(&self, run: &RunId, delivery: &str) {
        let link = "INSERT INTO delivery_runs (delivery, run) SELECT $2, id FROM runs WHERE id = $1
                    ON CONFLICT DO NOTHING";
        self.note(sql!(link, run.as_ref(), delivery));
    }

    /// Names a run that has no receipt yet.
    pub fn note_title(&self, run: &RunId, kind: &str, title: &str) {
        let name = "UPDATE runs SET kind = $2, title = $3 WHERE id = $1";
        self.note(sql!(name, run.as_ref(), kind, title));
    }

    /// Sets the run's state, if it is `subject`'s: ids come back from records that any writer can
    /// forge. A new proposal supersedes the one that waited on its subject.
    pub fn note_state(&self, run: &RunId, subject: Option<&Subject>, state: RunState) {
        if let (Some(subject), RunState::Proposed) = (subject, state) {
            self.note(sql!(
                "UPDATE runs SET state = 'superseded'
                 WHERE LOWER(repository) = LOWER($1) AND number = $2 AND state IN ('proposed', 'stale')",
                subject.repository.as_str(),
                subject.number,
            ));
        }
        self.note(sql!(
            "UPDATE runs SET state = $2 WHERE id = $1
               AND LOWER(repository) IS NOT DISTINCT FROM LOWER($3) AND number IS NOT DISTINCT FROM $4",
            run.as_ref(),
            state.as_str(),
            subject.map(|subject| subject.repository.as_str()),
            subject.map(|subject| subject.number),
        ));
    }

    /// Sets the state of a run that is over, unless it has recorded how it ended.
    pub fn note_end(&self, run: &RunId, state: RunState, error: Option<&str>) {
        let end = "UPDATE runs SET state = $2, error = $3 WHERE id = $1 AND state = 'running'";
        self.note(sql!(end, run.as_ref(), state.as_str(), error));
    }

    /// Brings what waits on a pull request up to date with its branch, which is now at `head`.
    pub fn note_head(&self, subject: &Subject, head: &Sha) {
        self.note(sql!(
            "UPDATE runs SET state = CASE
                WHEN proposal = $4 THEN 'pushed'
                WHEN state = 'handed-over' THEN state
                WHEN state = 'awaits-ci' THEN CASE WHEN head = $3 THEN state ELSE 'superseded' END
                WHEN head = $3 THEN 'proposed'
                ELSE 'stale' END
             WHERE LOWER(repository) = LOWER($1) AND number = $2
               AND state IN ('proposed', 'stale', 'handed-over', 'awaits-ci')",
            subject.repository.as_str(),
            subject.number,
            head.as_str(),
            ProposalId::of(head).as_ref(),
        ));
    }

    pub fn note_closed(&self, subject: &Subject) {
        self.note(sql!(
            "UPDATE runs SET state = 'closed' WHERE LOWER(repository) = LOWER($1) AND number = $2
               AND state IN ('proposed', 'stale', 'awaits-plan-approval', 'awaits-test-command', 'awaits-ci')",
            subject.repository.as_str(),
            subject.number,
        ));
    }

    /// Ends the run that made `receipt`. A review takes the place of any earlier one of its commit.
    pub(super) fn note_receipt(&self, receipt: &Receipt) {
        let state = if receipt.waits_for_ci() { RunState::AwaitsCi } else { RunState::Finished };
        self.note(sql!(
            "UPDATE runs SET head = $2, proposal = $3, title = COALESCE(title, $4),
                state = CASE WHEN state IN ('running', 'interrupted', 'awaits-ci') THEN $5 ELSE state END
             WHERE id = $1",
            receipt.run.as_ref(),
            receipt.head.as_str(),
            receipt.candidate.as_ref().map(Sha::short),
            receipt.request.title(),
            state.as_str(),
        ));
        if receipt.kind == RunKind::Review {
            self.note(sql!(
                "UPDATE runs SET state = 'rechecked' WHERE id IN (
                    SELECT earlier.id FROM runs this JOIN runs earlier
                        ON LOWER(earlier.repository) = LOWER(this.repository) AND earlier.number = this.number
                    WHERE this.id = $1 AND earlier.id <> $1 AND earlier.head = this.head
                      AND earlier.kind = this.kind AND earlier.state <> 'rechecked')",
                receipt.run.as_ref(),
            ));
        }
    }

    /// Keeps the Markdown that is posted about the run, so that its page shows the same.
    pub fn note_comment(&self, run: &RunId, markdown: &str) {
        match self.save_value(run, markdown.to_owned()) {
            Ok(stored) => {
                let keep = "UPDATE runs SET comment = $2 WHERE id = $1";
                self.note(sql!(keep, run.as_ref(), stored.as_str()));
            }
            Err(error) => tracing::warn!("{error:#}"),
        }
    }

    pub fn comment(&self, run: &RunId) -> Result<Option<String>> {
        let query = "SELECT comment FROM runs WHERE id = $1 AND comment IS NOT NULL";
        let Some((stored,)) = self.read::<(String,)>(sql!(query, run.as_ref()))?.pop() else {
            return Ok(None);
        };
        Ok(Some(String::from_utf8(self.load_value(run, stored)?)?))
    }

    /// The run that `delivery` has begun and that has not ended, if any.
    pub fn running_for(&self, delivery: &str) -> Option<RunId> {
        let query = "SELECT id FROM delivery_runs JOIN runs ON id = run
                     WHERE delivery = $1 AND state = 'running'";
        self.read::<(String,)>(sql!(query, delivery)).ok()?.pop()?.0.parse().ok()
    }

    pub(super) fn note(&self, statement: Statement) {
        if let Err(error) = self.write(statement) {
            tracing::warn!("{error:#}");
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;
    use crate::domain::{history::Filter, testing::sha};

    #[test]
    fn a_waiting_run_follows_its_branch() {
        use RunState::*;
        let folder = tempfile::tempdir().unwrap();
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let store = Store::open(folder.path(), None, runtime.handle().clone()).unwrap();
        let subject = Subject { repository: "Acme/Shop".into(), number: 7 };
        let run = RunId::new(Timestamp::UNIX_EPOCH, 0);
        let (checked, proposed, other) = (sha('a'), sha('b'), sha('c'));
        store.open_run(&run, Some(&subject)).unwrap();
        let commits = "UPDATE runs SET head = $1, proposal = $2";
        store.write(sql!(commits, checked.as_str(), proposed.short())).unwrap();

        for (before, head, after) in [
            (AwaitsCi, &checked, AwaitsCi),
            (AwaitsCi, &other, Superseded),
            (HandedOver, &other, HandedOver),
            (HandedOver, &proposed, Pushed),
            (Rejected, &other, Rejected),
            // The run has no row in `proposals`, as is so while `revise` has set it aside.
            (Proposed, &checked, BeingRevised),
        ] {
            store.note_state(&run, Some(&subject), before);
            store.note_head(&subject, head);
            assert_eq!(
                store.runs(&Filter::default(), 1).unwrap().rows[0].state,
                after,
                "{before:?}"
            );
        }
    }
}
