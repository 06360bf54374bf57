//! The stages that prepare an order for a coder: INTENT_CAPTURED and TRIAGED.

use std::collections::HashSet;

use anyhow::{Result, ensure};

use crate::{
    agent::Agents,
    domain::{
        repair::comments::{Thread, threads_of},
        stage::Stage,
        triage::Triage,
    },
    git::Repo,
    pipeline::{
        dispatch::Dispatcher,
        inputs::RunInputs,
        order::{AtlasOrder, FrozenOrder},
        run::Run,
        scrub,
    },
};

/// Lines are counted in at most this many files, since more could not raise the score.
const FILES_MEASURED: usize = 200;

/// An order, with what the first stages found that it needs.
#[derive(Clone, Copy)]
pub struct Assignment<'a> {
    pub order: &'a AtlasOrder,
    pub agents: &'a Agents,
    pub test_commands: &'a [String],
    pub triage: &'a Triage,
}

impl<'a> Assignment<'a> {
    pub fn inputs(self) -> RunInputs<'a> {
        self.order.inputs(self.triage)
    }

    pub fn dispatcher(self, run: &'a Run) -> Dispatcher<'a> {
        Dispatcher { run, agents: self.agents, triage: Some(self.triage), both_sides: None }
    }
}

/// Records the order, without any secret that was pasted into it, and returns the recorded one.
/// For a resumed run, that is the order with which the run first began.
pub fn capture_intent(run: &Run, order: &AtlasOrder) -> Result<AtlasOrder> {
    let FrozenOrder { order, .. } = run.ledger.once(FrozenOrder::STEP, || {
        Ok(FrozenOrder {
            order: serde_json::from_value(scrub::json(&run.engine, serde_json::to_value(order)?))?,
            policy_commit: run.start.policy_commit.clone(),
            local_repository: run.start.subject.is_none().then(|| run.repo().dir().to_owned()),
        })
    })?;
    let base = &order.base;
    ensure!(run.repo().has(base), "the run began at {}, which is gone; ask again", base.short());
    run.enter(Stage::IntentCaptured)?;
    Ok(order)
}

pub fn triage(run: &Run, order: &AtlasOrder) -> Result<Triage> {
    let triage = score(run.repo(), order)?;
    run.enter(Stage::Triaged)?;
    Ok(triage)
}

/// Scores an order by the files that its scope, its text or its findings name.
fn score(repo: &Repo, AtlasOrder { base, request, targets, .. }: &AtlasOrder) -> Result<Triage> {
    let words = request.text.split(|c: char| c.is_whitespace() || "`'\",:()".contains(c));
    let words = words.map(|word| word.trim_end_matches('.'));
    let words = words.chain(threads_of(request).iter().filter_map(Thread::path));
    let named: HashSet<_> =
        words.chain(targets.iter().filter_map(|it| it.path.as_deref())).collect();
    let files = repo.files(base)?;
    let files = files.iter().map(String::as_str);
    let paths: Vec<_> =
        files.filter(|path| request.scope.contains(path) || named.contains(path)).collect();
    if paths.is_empty() {
        return Ok(Triage::without_files(request.criteria.len()));
    }
    let mut lines = 0;
    for path in paths.iter().take(FILES_MEASURED) {
        lines += repo.read_text(base, path)?.map_or(0, |text| text.lines().count());
    }
    Ok(Triage::of(&paths, lines, request.criteria.len()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::testing::Scratch;

    #[test]
    fn only_the_files_that_a_request_names_are_scored() {
        let scratch = Scratch::new();
        let base = scratch.commit(&[("long.py", &"x = 1\n".repeat(100)), ("src/auth.py", "")]);
        let reasons = |request: &str| {
            let order = AtlasOrder::new(base.clone(), request.parse().unwrap());
            score(&scratch.repo, &order).unwrap().reasons
        };
        assert_eq!(reasons("shorten `long.py`."), ["+1 for 100 lines"]);
        assert_eq!(reasons("tidy up scope: src"), ["+2 for risky paths: `src/auth.py`"]);
        assert_eq!(reasons("tidy up"), ["+2 since the request names no file"]);
    }
}
