//! The entry point of a sweep, from the stored state to a receipt.

use anyhow::Result;
use jiff::Timestamp;

use super::{context::Swept, files::SourceFiles, store::SweepStore, sweeper::Sweeper};
use crate::{
    domain::{
        evidence::Evidence,
        finding::{Finding, Gap},
        id::Sha,
        receipt::{Receipt, RunKind},
        request::Request,
        stage::Stage,
        sweep::{
            asked::Asked,
            state::{Place, SweepState},
            tally::Tally,
        },
        triage::Triage,
    },
    pipeline::{
        assess::{AssessedWork, Assessment, Work},
        dispatch::{NoModel, agents_for},
        inputs::RunInputs,
        outcome::finish,
        run::Run,
    },
};

/// Sweeps `head`, or says why there is no model to do it. The state is stored after each wave, so
/// the next sweep goes on from there even if this one is cut off.
pub fn sweep(
    run: &Run,
    head: &Sha,
    asked: &Asked,
    store: &SweepStore,
    place: Place,
) -> Result<Result<Receipt, String>> {
    run.shared.listing.name("sweep", "Look for bugs in existing code");
    if let Some(receipt) = run.engine.store().receipt(run.id())? {
        return Ok(Ok(receipt));
    }
    let agents = match agents_for(run).map_err(NoModel::reason) {
        Ok(agents) => agents,
        Err(reason) => return Ok(Err(reason)),
    };
    run.enter(Stage::IntentCaptured)?;
    let request = &Request::describing("Look for bugs in the existing code");
    let (swept, triage) = (Swept { run, head, request }, &Triage::of_review(&[], 0));
    let files = &SourceFiles::find(swept, &asked.paths)?;
    run.enter(Stage::Triaged)?;
    run.enter(Stage::Verified)?;

    let save = |tally: &Tally| store.update(|state| state.absorb(tally, place, Timestamp::now()));
    let sweeper = Sweeper { swept, agents, triage, files, save: &save };
    let (tally, mut gaps) = sweeper.go_on_from(within(store.read()?, asked), asked)?;
    if let Err(error) = save(&tally) {
        gaps.push(Gap(format!(
            "The result was not stored, so `fix` and the next sweep will not know it: {error:#}"
        )));
    }
    let gaps = [gaps, tally.gaps()].concat();
    let Tally { report, open, fixed, refuted, dismissed, dropped, unread } = tally;
    let assessment = Assessment {
        refuted,
        fixed,
        dismissed,
        dropped,
        skipped: files.skipped.clone(),
        unread: unread.into_keys().collect(),
        evidence: Evidence { sweep: Some(report), ..Evidence::default() },
        models: vec![agents.name().to_owned()],
        ..Assessment::missing(gaps).with_findings(open)
    };
    let (kind, base) = (RunKind::Sweep, head);
    let inputs = RunInputs { kind, base, head, request, targets: &[], triage, asker: None };
    finish(run, inputs, AssessedWork { work: Work::default(), assessment }).map(Ok)
}

/// The part of `state` that bears on what is `asked`.
fn within(mut state: SweepState, asked: &Asked) -> SweepState {
    let is_asked = |it: &Finding| it.path.as_deref().is_none_or(|path| asked.paths.allows(path));
    state.open.retain(is_asked);
    state.dismissed.retain(|dismissal| is_asked(&dismissal.finding));
    if asked.full {
        state.read.clear();
    }
    state
}
