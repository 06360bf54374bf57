//! Takes a sweep through its steps: the tests, the earlier findings, and then wave after wave.

use std::time::Instant;

use anyhow::Result;

use super::{
    context::Swept,
    files::{MAX_FILE_BYTES, SourceFiles},
    proof::Prover,
    reading,
    recheck::{Rechecked, recheck},
};
use crate::{
    agent::Agents,
    domain::{
        evidence::hold::Hold,
        finding::{Finding, Gap},
        sweep::{
            asked::Asked,
            report::SweepReport,
            risk::{self, DueFile},
            state::SweepState,
            tally::Tally,
            waves::WavePlanner,
        },
        text::counted,
        triage::Triage,
    },
    floor::Baseline,
    pipeline::dispatch::Dispatcher,
};

/// Lines are measured in at most this many of the riskiest files.
const FILES_MEASURED: usize = 200;

const REMEDY: &str = "Set `verify.command` and `verify.setup`, or have `setup` find them.";

pub struct Sweeper<'a> {
    pub swept: Swept<'a>,
    pub agents: &'a Agents,
    pub triage: &'a Triage,
    pub files: &'a SourceFiles,
    pub save: &'a dyn Fn(&Tally) -> Result<()>,
}

impl Sweeper<'_> {
    /// Returns the gaps too that are not about any one file.
    pub fn go_on_from(&self, mut state: SweepState, asked: &Asked) -> Result<(Tally, Vec<Gap>)> {
        let Self { swept, files, .. } = *self;
        let commits = swept.run.repo().recently_changed(swept.head, risk::COMMITS)?;
        let ranked = |state: &SweepState, coverage: &Hold| {
            let mut due = files.due(&state.read);
            risk::rank(&mut due, &commits, coverage);
            due
        };
        let due = ranked(&state, &Hold::default());
        let (coverage, no_tests) = match self.baseline(&due, &state.open)? {
            Baseline::Runs(coverage) => (coverage, None),
            Baseline::NoTests(why) => {
                let gap = format!("No test runs, so a reproducer may not either: {why}. {REMEDY}");
                (Hold::default(), Some(Gap(gap)))
            }
            Baseline::Unusable(why) => {
                let mut tally = self.tally(asked, &due, state.open);
                tally.stop("no reproducer could be run");
                let gap = Gap(format!("Nothing was read or checked again. {why}"));
                return Ok((Tally { dismissed: state.dismissed, ..tally }, vec![gap]));
            }
        };
        let Rechecked { open, closed, dismissed, gaps } =
            recheck(swept, &state.open, &state.dismissed, no_tests.is_none())?;
        // Whatever closed a finding may have only hidden it from its reproducer.
        for path in closed.iter().filter_map(|it| it.finding.path.as_ref()) {
            state.read.remove(path);
        }
        let due = ranked(&state, &coverage);
        let mut tally = Tally { fixed: closed, dismissed, ..self.tally(asked, &due, open) };
        self.read_in_waves(&mut tally, due, &coverage, no_tests.is_none())?;
        Ok((tally, no_tests.into_iter().chain(gaps).collect()))
    }

    fn baseline(&self, due: &[DueFile], open: &[Finding]) -> Result<Baseline> {
        let swept = self.swept;
        if due.is_empty() && open.is_empty() {
            return Ok(Baseline::Runs(Hold::default()));
        }
        if let Some(Gap(why)) = swept.run.sandbox_gap() {
            return Ok(Baseline::Unusable(why));
        }
        let measured = due.iter().filter(|file| file.bytes <= MAX_FILE_BYTES).take(FILES_MEASURED);
        let measured = swept.whole(measured.map(|file| file.path.as_str()))?;
        let baseline = swept.run.floor.baseline(&swept.change(&measured));
        swept.run.check_cancelled()?;
        Ok(match baseline? {
            Baseline::Unusable(why) => {
                Baseline::Unusable(format!("No test can run: {why}. {REMEDY}"))
            }
            baseline => baseline,
        })
    }

    /// The tally before the first wave.
    fn tally(&self, asked: &Asked, due: &[DueFile], open: Vec<Finding>) -> Tally {
        let files = self.files.versions.len();
        let report = SweepReport {
            paths: asked.paths.patterns().to_vec(),
            files,
            read_before: files - due.len(),
            kept: open.iter().map(|finding| finding.id.clone()).collect(),
            ..SweepReport::default()
        };
        let too_large = format!(
            "a sweep reads no file of over {} KiB; split it, or list it in `review.ignore`",
            MAX_FILE_BYTES >> 10
        );
        let reason = |file: &DueFile| (file.bytes > MAX_FILE_BYTES).then(|| too_large.clone());
        let unread = due.iter().map(|file| (file.path.clone(), reason(file))).collect();
        Tally { report, open, unread, ..Tally::default() }
    }

    fn read_in_waves(
        &self,
        tally: &mut Tally,
        mut due: Vec<DueFile>,
        coverage: &Hold,
        do_tests_run: bool,
    ) -> Result<()> {
        let Self { swept, agents, triage, files: covered, save } = *self;
        let (run, budget) = (swept.run, &swept.run.shared.budget);
        // Line numbers take about a quarter of a listing.
        let mut planner = WavePlanner::new(run.policy.limits, agents.batch_bytes() / 4 * 3);
        due.retain(|file| file.bytes <= MAX_FILE_BYTES);
        while !due.is_empty() {
            let (began, spent) = (Instant::now(), budget.spent());
            let files = match planner.next(&due, spent, budget.time_left()) {
                Ok(next) => Vec::from_iter(due.drain(next)),
                Err(limit) => {
                    tally.stop(&format!("the run's budget (`{limit}`) has no room for more"));
                    break;
                }
            };
            let (number, size) = (tally.report.waves + 1, counted(files.len(), "file"));
            run.report_step(format!("the critics are reading wave {number}, of {size}"));
            let diff = &swept.whole(files.iter().map(|file| file.path.as_str()))?;
            let (change, no_wait) = (&swept.change(diff), || ());
            let sides = run.floor.both_sides(change, &no_wait)?;
            let both_sides = sides.as_ref().filter(|_| agents.may_run_both_sides());
            let dispatcher = Dispatcher { run, agents, triage: Some(triage), both_sides };

            let known = tally.open.iter().chain(tally.dismissed.iter().map(|it| &it.finding));
            let reading = reading::read(swept, dispatcher, diff, coverage, &Vec::from_iter(known))?;
            let lasting_fault = reading.lasting_fault.clone();
            let wave = Prover { swept, dispatcher, change, covered, do_tests_run }
                .prove(reading, tally)?;
            let tokens = budget.spent().tokens().saturating_sub(spent.tokens());
            planner.record(&files, tokens, began.elapsed());
            tally.add(files, wave);
            if let Some(fault) = lasting_fault {
                tally.stop(&fault.to_string());
                break;
            }
            if !due.is_empty()
                && let Err(error) = save(tally)
            {
                tracing::warn!("cannot store how far the sweep has come: {error:#}");
            }
        }
        Ok(())
    }
}
