//! What has happened across runs: spend, verdicts, waiting proposals and dismissals.

use anyhow::Result;
use jiff::Timestamp;

use super::sql::sql;
use super::{Store, Subject};
use crate::domain::id::FindingId;
use crate::domain::proposal::Proposal;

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
}
