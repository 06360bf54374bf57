//! A copy of each repository's advice, for the dashboard. The history behind it is kept on GitHub.

use anyhow::Result;
use jiff::Timestamp;

use super::{Store, sql::sql};
use crate::domain::advice::Advice;

impl Store {
    /// Replaces the advice that is listed for `repository`.
    pub fn note_advice(&self, repository: &str, advice: &[Advice]) -> Result<()> {
        self.write(sql!(
            "INSERT INTO advice (repository, pieces, noted_at) VALUES ($1, $2, $3)
             ON CONFLICT (repository) DO UPDATE SET pieces = $2, noted_at = $3",
            repository,
            serde_json::to_string(advice)?.as_str(),
            Timestamp::now(),
        ))?;
        Ok(())
    }

    /// The advice that was noted after `since`, each piece with its repository, in order of name.
    pub fn advice_since(&self, since: Timestamp) -> Result<Vec<(String, Advice)>> {
        let rows: Vec<(String, String)> = self.read(sql!(
            "SELECT repository, pieces FROM advice WHERE noted_at >= $1 ORDER BY repository",
            since,
        ))?;
        let mut all = Vec::new();
        for (repository, pieces) in rows {
            let pieces: Vec<Advice> = serde_json::from_str(&pieces)?;
            all.extend(pieces.into_iter().map(|piece| (repository.clone(), piece)));
        }
        Ok(all)
    }
}
