//! What has happened across runs: spend, verdicts, waiting proposals and dismissals.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;

use super::{Store, ledger::verdict_word, sql::sql};
use crate::domain::{
    delivery::Subject,
    history::{Activity, Usage},
    id::FindingId,
    proposal::{self, Proposal},
    verdict::Verdict,
};

impl Store {
    /// Lists `proposal` as the one that waits on `subject`, or none. Only the dashboard reads this.
    pub fn note_waiting(&self, subject: &Subject, proposal: Option<&Proposal>) -> Result<()> {
        let (repository, number) = (subject.repository.as_str(), subject.number);
        self.write(match proposal {
            Some(proposal) => sql!(
                "INSERT INTO proposals (repository, number, id, run, created_at)
                 VALUES ($1, $2, $3, $4, $5)
                 ON CONFLICT (repository, number) DO UPDATE SET id = $3, run = $4, created_at = $5",
                repository,
                number,
                proposal.id().as_ref(),
                proposal.receipt.run.as_ref(),
                proposal.created,
            ),
            None => sql!(
                "DELETE FROM proposals WHERE repository = $1 AND number = $2",
                repository,
                number
            ),
        })?;
        Ok(())
    }

    /// Counts a dismissal, once. Only the dashboard reads this.
    pub fn note_dismissal(&self, subject: &Subject, finding: &FindingId) -> Result<()> {
        self.write(sql!(
            "INSERT INTO dismissals (repository, number, finding, at) VALUES ($1, $2, $3, $4)
             ON CONFLICT DO NOTHING",
            subject.repository.as_str(),
            subject.number,
            finding.as_ref(),
            Timestamp::now(),
        ))?;
        Ok(())
    }

    /// What all runs have spent since `since`, finished or not.
    pub fn usage_since(&self, since: Timestamp) -> Result<Usage> {
        let rows: Vec<(i64, i64)> = self.read(sql!(
            "SELECT CAST(COALESCE(SUM(tokens), 0) AS BIGINT), CAST(COALESCE(SUM(microdollars), 0) AS BIGINT)
             FROM ledger WHERE at >= $1",
            since,
        ))?;
        let (tokens, microdollars) = rows.first().copied().unwrap_or_default();
        Ok(usage(tokens, microdollars))
    }

    /// Spend, verdicts and dismissals since `since`, for each repository. A commit that was
    /// reviewed more than once counts once, with its last verdict.
    pub fn activity_since(&self, since: Timestamp) -> Result<BTreeMap<String, Activity>> {
        let spent: Vec<(String, i64, i64)> = self.read(sql!(
            "SELECT repository, CAST(SUM(tokens) AS BIGINT), CAST(SUM(microdollars) AS BIGINT)
             FROM ledger JOIN runs ON runs.id = ledger.run
             WHERE at >= $1 AND repository IS NOT NULL GROUP BY repository",
            since,
        ))?;
        let judged: Vec<(String, String, i64)> = self.read(sql!(
            "SELECT repository, verdict, COUNT(*) FROM runs
             WHERE started_at >= $1 AND repository IS NOT NULL AND verdict IS NOT NULL
               AND state <> 'rechecked'
             GROUP BY repository, verdict",
            since,
        ))?;
        let dismissed: Vec<(String, i64)> = self.read(sql!(
            "SELECT repository, COUNT(*) FROM dismissals WHERE at >= $1 GROUP BY repository",
            since,
        ))?;

        let mut activity: BTreeMap<String, Activity> = BTreeMap::new();
        for (repository, tokens, microdollars) in spent {
            activity.entry(repository).or_default().usage = usage(tokens, microdollars);
        }
        for (repository, word, count) in judged {
            let verdicts = &mut activity.entry(repository).or_default().verdicts;
            verdicts.extend(verdict(&word).map(|verdict| (verdict, count.unsigned_abs())));
        }
        for (repository, count) in dismissed {
            activity.entry(repository).or_default().dismissals = count.unsigned_abs();
        }
        Ok(activity)
    }

    /// Deletes expired proposals, and the runs and dismissals from before `cutoff` that no waiting
    /// proposal needs. Returns how many runs went.
    pub fn forget_before(&self, cutoff: Timestamp) -> Result<u64> {
        let expired = Timestamp::now() - proposal::LIFETIME;
        self.write(sql!(
            "UPDATE runs SET state = 'expired'
             WHERE state IN ('proposed', 'stale', 'awaits-plan-approval', 'awaits-test-command')
               AND COALESCE((SELECT MAX(created_at) FROM proposals WHERE run = runs.id),
                            (SELECT MAX(at) FROM ledger WHERE run = runs.id)) <= $1",
            expired,
        ))?;
        self.write(sql!("DELETE FROM proposals WHERE created_at <= $1", expired))?;
        self.write(sql!("DELETE FROM dismissals WHERE at < $1", cutoff))?;
        let old: Vec<(String,)> = self.read(sql!(
            "SELECT id FROM runs WHERE started_at < $1 AND id NOT IN (SELECT run FROM proposals)",
            cutoff,
        ))?;
        // One deletion of them all would be a large write, which webhooks would wait for.
        for (run,) in &old {
            self.delete_parts(run)?;
            self.write(sql!("DELETE FROM runs WHERE id = $1", run.as_str()))?;
        }
        Ok(old.len() as u64)
    }
}

pub(super) fn usage(tokens: i64, microdollars: i64) -> Usage {
    Usage { tokens: tokens.unsigned_abs(), dollars: microdollars as f64 / 1e6 }
}

pub(super) fn verdict(word: &str) -> Option<Verdict> {
    Verdict::ALL.into_iter().find(|&verdict| verdict_word(verdict) == word)
}
