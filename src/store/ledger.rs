//! Each run's ledger and receipt.

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::Store;
use super::sql::sql;
use crate::domain::delivery::Subject;
use crate::domain::id::{RunId, Sha};
use crate::domain::ledger::{Entry, Event};
use crate::domain::receipt::Receipt;
use crate::domain::spend::Spend;
use crate::domain::verdict::Verdict;

/// Usage comes from someone else's server. Clamped to this, no sum of it overflows.
const MOST_PER_ENTRY: u64 = 1 << 40;

impl Store {
    /// Records that a run has begun; call it before [`Self::append`].
    /// `subject` is absent on the command line. Opening a run again changes nothing, and is
    /// refused for another subject: ids come back from records that any writer can forge.
    pub fn open_run(&self, run: &RunId, subject: Option<&Subject>) -> Result<()> {
        self.write(sql!(
            "INSERT INTO runs (id, repository, number, started_at) VALUES ($1, $2, $3, $4)
             ON CONFLICT DO NOTHING",
            run.as_ref(),
            subject.map(|subject| subject.repository.as_str()),
            subject.map(|subject| subject.number),
            Timestamp::now(),
        ))?;
        let rows: Vec<(String, i64)> = self.read(sql!(
            "SELECT COALESCE(repository, ''), COALESCE(number, 0) FROM runs WHERE id = $1",
            run.as_ref(),
        ))?;
        let (repository, number) =
            subject.map_or(("", 0), |it| (it.repository.as_str(), it.number));
        let is_its = |row: &(String, i64)| {
            row.0.eq_ignore_ascii_case(repository) && row.1.unsigned_abs() == number
        };
        anyhow::ensure!(rows.iter().all(is_its), "run {run} was begun somewhere else");
        Ok(())
    }

    /// Returns once the entry is on disk.
    pub fn append(&self, run: &RunId, entry: &Entry) -> Result<()> {
        let spend = match &entry.event {
            Event::Dispatched { spend, .. } => *spend,
            _ => Spend::default(),
        };
        self.write(sql!(
            "INSERT INTO ledger (run, at, tokens, microdollars, entry) VALUES ($1, $2, $3, $4, $5)",
            run.as_ref(),
            entry.at,
            spend.tokens().min(MOST_PER_ENTRY),
            ((spend.dollars * 1e6).round() as u64).min(MOST_PER_ENTRY),
            serde_json::to_string(entry)?.as_str(),
        ))?;
        Ok(())
    }

    /// The run's ledger, oldest first. Empty for an unknown run.
    pub fn entries(&self, run: &RunId) -> Result<Vec<Entry>> {
        let rows: Vec<(String,)> =
            self.read(sql!("SELECT entry FROM ledger WHERE run = $1 ORDER BY seq", run.as_ref()))?;
        rows.iter()
            .map(|(entry,)| serde_json::from_str(entry))
            .collect::<Result<_, _>>()
            .with_context(|| format!("cannot read the ledger of run {run}"))
    }

    /// The latest runs with no receipt, of a pull request or else of the command line, newest first.
    pub fn unfinished_runs(&self, subject: Option<&Subject>) -> Result<Vec<RunId>> {
        let rows: Vec<(String,)> = self.read(sql!(
            "SELECT id FROM runs
             WHERE receipt IS NULL AND COALESCE(repository, '') = $1 AND COALESCE(number, 0) = $2
             ORDER BY started_at DESC LIMIT 100",
            subject.map_or("", |subject| subject.repository.as_str()),
            subject.map_or(0, |subject| subject.number),
        ))?;
        rows.into_iter().map(|(id,)| Ok(id.parse()?)).collect()
    }

    /// Keeps the git pack that brings `tip`, for as long as the run's ledger is kept.
    pub fn save_pack(&self, run: &RunId, tip: &Sha, pack: Vec<u8>) -> Result<()> {
        let insert =
            "INSERT INTO packs (run, tip, pack) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        self.write(sql!(insert, run.as_ref(), tip.as_str(), pack))?;
        Ok(())
    }

    pub fn packs(&self, run: &RunId) -> Result<Vec<(Sha, Vec<u8>)>> {
        let rows: Vec<(String, Vec<u8>)> =
            self.read(sql!("SELECT tip, pack FROM packs WHERE run = $1", run.as_ref()))?;
        rows.into_iter().map(|(tip, pack)| Ok((tip.parse()?, pack))).collect()
    }

    pub fn save_receipt(&self, receipt: &Receipt) -> Result<()> {
        self.write(sql!(
            "INSERT INTO runs (id, started_at, kind, verdict, receipt) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (id) DO UPDATE SET kind = $3, verdict = $4, receipt = $5",
            receipt.run.as_ref(),
            receipt.started,
            receipt.kind.to_string().as_str(),
            verdict_word(receipt.verdict()),
            serde_json::to_string(receipt)?.as_str(),
        ))?;
        Ok(())
    }

    /// The run's receipt, once it has finished.
    pub fn receipt(&self, run: &RunId) -> Result<Option<Receipt>> {
        let query = "SELECT receipt FROM runs WHERE id = $1 AND receipt IS NOT NULL";
        let rows: Vec<(String,)> = self.read(sql!(query, run.as_ref()))?;
        rows.first()
            .map(|(receipt,)| serde_json::from_str(receipt))
            .transpose()
            .with_context(|| format!("cannot read the receipt of run {run}"))
    }
}

pub(super) const VERDICTS: [Verdict; 4] =
    [Verdict::Clean, Verdict::Incomplete, Verdict::Disputed, Verdict::Blocked];

pub(super) fn verdict_word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Clean => "clean",
        Verdict::Incomplete => "incomplete",
        Verdict::Disputed => "disputed",
        Verdict::Blocked => "blocked",
    }
}
