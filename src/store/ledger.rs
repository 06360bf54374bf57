//! Each run's ledger and receipt.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use super::{Store, sql::sql};
use crate::domain::{
    delivery::Subject,
    id::{RunId, Sha},
    ledger::{Entry, Event},
    receipt::Receipt,
    spend::Spend,
    verdict::Verdict,
};

/// Usage comes from someone else's server, so it is clamped to this to keep sums from overflowing.
const MOST_PER_ENTRY: u64 = 1 << 40;

impl Store {
    /// Records that a run has begun; call it before [`Self::append`].
    /// `subject` is absent on the command line. Opening a run again only marks it as running, and
    /// is refused for another subject: ids come back from records that any writer can forge.
    pub fn open_run(&self, run: &RunId, subject: Option<&Subject>) -> Result<()> {
        let rows = self.write(sql!(
            "INSERT INTO runs (id, repository, number, started_at, state) VALUES ($1, $2, $3, $4, 'running')
             ON CONFLICT (id) DO UPDATE SET state = 'running', error = NULL
             WHERE LOWER(runs.repository) IS NOT DISTINCT FROM LOWER($2)
               AND runs.number IS NOT DISTINCT FROM $3",
            run.as_ref(),
            subject.map(|subject| subject.repository.as_str()),
            subject.map(|subject| subject.number),
            Timestamp::now(),
        ))?;
        ensure!(rows == 1, "run {run} was begun somewhere else");
        Ok(())
    }

    /// Appends an entry to the run's ledger, and returns once it is on disk.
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
            self.save_value(run, serde_json::to_string(entry)?)?.as_str(),
        ))?;
        Ok(())
    }

    /// The run's ledger, oldest first. It is empty for an unknown run.
    pub fn entries(&self, run: &RunId) -> Result<Vec<Entry>> {
        let rows: Vec<(String,)> =
            self.read(sql!("SELECT entry FROM ledger WHERE run = $1 ORDER BY seq", run.as_ref()))?;
        rows.into_iter()
            .map(|(entry,)| Ok(serde_json::from_slice(&self.load_value(run, entry)?)?))
            .collect::<Result<_>>()
            .with_context(|| format!("cannot read the stored steps of run {run}"))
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

    /// Stores the git pack that contains `tip`, for as long as the run's ledger is kept.
    pub fn save_pack(&self, run: &RunId, tip: &Sha, pack: Vec<u8>) -> Result<()> {
        let insert =
            "INSERT INTO packs (run, tip, pack) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        self.write(sql!(insert, run.as_ref(), tip.as_str(), self.save_value(run, pack)?))?;
        Ok(())
    }

    pub fn packs(&self, run: &RunId) -> Result<Vec<(Sha, Vec<u8>)>> {
        let rows: Vec<(String, Vec<u8>)> =
            self.read(sql!("SELECT tip, pack FROM packs WHERE run = $1", run.as_ref()))?;
        rows.into_iter()
            .map(|(tip, pack)| Ok((tip.parse()?, self.load_value(run, pack)?)))
            .collect()
    }

    pub fn save_receipt(&self, receipt: &Receipt) -> Result<()> {
        self.write(sql!(
            "INSERT INTO runs (id, started_at, kind, verdict, receipt) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (id) DO UPDATE SET kind = $3, verdict = $4, receipt = $5",
            receipt.run.as_ref(),
            receipt.started,
            receipt.kind.to_string().as_str(),
            verdict_word(receipt.verdict()),
            self.save_value(&receipt.run, serde_json::to_string(receipt)?)?.as_str(),
        ))?;
        self.note_receipt(receipt);
        Ok(())
    }

    /// The run's receipt, once it has finished.
    pub fn receipt(&self, run: &RunId) -> Result<Option<Receipt>> {
        let query = "SELECT receipt FROM runs WHERE id = $1 AND receipt IS NOT NULL";
        let rows: Vec<(String,)> = self.read(sql!(query, run.as_ref()))?;
        rows.into_iter()
            .next()
            .map(|(receipt,)| anyhow::Ok(serde_json::from_slice(&self.load_value(run, receipt)?)?))
            .transpose()
            .with_context(|| format!("cannot read the receipt of run {run}"))
    }
}

pub(super) fn verdict_word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Clean => "clean",
        Verdict::Incomplete => "incomplete",
        Verdict::Disputed => "disputed",
        Verdict::Blocked => "blocked",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_opens_again_only_for_the_subject_that_began_it() {
        let (folder, runtime) =
            (tempfile::tempdir().unwrap(), tokio::runtime::Runtime::new().unwrap());
        let store = Store::open(folder.path(), None, runtime.handle().clone()).unwrap();
        let on = |repository: &str, number| Some(Subject { repository: repository.into(), number });
        let subjects = [on("acme/shop", 7), on("acme/shop", 8), on("acme/site", 7), None];

        for (random, owner) in (0..).zip(&subjects) {
            let run = RunId::new(Timestamp::UNIX_EPOCH, random);
            store.open_run(&run, owner.as_ref()).unwrap();
            for subject in &subjects {
                assert_eq!(store.open_run(&run, subject.as_ref()).is_ok(), subject == owner);
            }
        }
        let first = RunId::new(Timestamp::UNIX_EPOCH, 0);
        store.open_run(&first, on("Acme/Shop", 7).as_ref()).unwrap();
    }
}
