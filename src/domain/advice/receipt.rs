//! Reads the symptoms in a receipt that belong to the repository, and not to the change.

use std::collections::BTreeMap;

use super::{
    edit::SKILLS,
    likeness::gist,
    symptom::{Area, Limit, RecipeFault, Seen, Symptom},
};
use crate::domain::{
    ci::reported::Reported,
    evidence::{NotRun, Terms, TreeRun, cause::root_error},
    finding::Gap,
    receipt::{Receipt, RunKind},
    suite::TestResult,
    text::some_of,
};

/// The most tests that one run reports. If more fail in a suite that does not work, the recipe is
/// to blame.
const MAX_TESTS: usize = 5;
const MAX_SKILLS: usize = 20;

/// What some news shows.
#[derive(Debug, Default)]
pub struct Symptoms {
    pub seen: Vec<Seen>,
    pub looked_into: Vec<Area>,
    /// These were not seen, but may well have been at work.
    pub suspected: Vec<Symptom>,
    /// One counter-example settles these for good, as it does for a skill that is "never chosen".
    pub disproved: Vec<Symptom>,
}

impl Symptoms {
    /// A fork's author controls all that happens with the change, so only the base counts then.
    pub fn of(receipt: &Receipt, is_fork: bool) -> Self {
        let mut found = Self::default();
        let is_review = receipt.kind == RunKind::Review;
        // Other runs on a pull request start from its head, which may be broken by itself.
        if is_review || receipt.base == receipt.policy_commit {
            found.read_base(receipt, is_review && !is_fork);
        }
        if !is_fork {
            found.read_budget(receipt);
            found.read_skills(receipt);
        }
        if is_review && !is_fork {
            found.read_head(receipt);
            found.read_gaps(receipt);
        }
        found
    }

    /// With `trusts_head`, whatever the change repairs counts as repaired.
    fn read_base(&mut self, receipt: &Receipt, trusts_head: bool) {
        let Receipt { evidence, request, policy, .. } = receipt;
        let recipe = |fault| Symptom::Recipe { fault };
        // A command that is given for one run says nothing about the one in the settings.
        if request.verify_cmd.is_some() && !policy.verify.command.is_empty() {
            return;
        }
        if evidence.not_run == Some(NotRun::NoCommand) {
            self.looked_into.push(Area::Recipe);
            return self.seen.push(recipe(RecipeFault::Missing).seen("No test command was found."));
        }
        let Some(base) = &evidence.base else { return };
        self.looked_into.push(Area::Recipe);
        if let Some(cause) = why_unusable(base).filter(|_| !receipt.gaps.is_empty()) {
            let head = evidence.head.as_ref().filter(|_| trusts_head);
            if head.is_none_or(|head| why_unusable(head).is_some()) {
                self.seen.push(recipe(RecipeFault::Broken).seen(cause));
            }
            return;
        }
        let first_tried = evidence.recipe.as_ref().and_then(|recipe| recipe.failed.first());
        if let Some(tried) = first_tried.filter(|_| base.works()) {
            let detail = format!("`{}` from {}: {}", tried.command, tried.source, tried.error);
            self.seen.push(recipe(RecipeFault::FallsBack).seen(detail));
        }
        self.read_red_tests(receipt, trusts_head);
    }

    fn read_red_tests(&mut self, receipt: &Receipt, trusts_head: bool) {
        let evidence = &receipt.evidence;
        let (base, head) = (evidence.base_results(), evidence.results());
        if base.that_ran().next().is_none() {
            return;
        }
        let failures = base.failures().filter(|test| !(trusts_head && head.passed(&test.id)));
        let unloaded = base.load_errors().filter(|error| {
            !(trusts_head && head.that_ran().next().is_some())
                || head.load_errors().any(|again| again.file == error.file)
        });
        let mut red = BTreeMap::from_iter(failures.map(|test| (test.id.as_str(), test.said())));
        red.extend(unloaded.filter_map(|error| Some((error.file.as_deref()?, &*error.message))));

        let red = red.into_iter().filter(|(test, _)| !Terms::of(receipt).excuses(test));
        self.seen.extend(red.take(MAX_TESTS).map(|(test, message)| {
            Symptom::RedTest { test: test.to_owned() }.seen(root_error(message))
        }));
        self.looked_into.push(Area::Tests);
    }

    fn read_head(&mut self, receipt: &Receipt) {
        let evidence = &receipt.evidence;
        let (base, head) = (evidence.base_results(), evidence.results());
        if head.that_ran().next().is_none() {
            return;
        }
        // A test that the change adds or edits is its author's to steady.
        let is_old = |test: &&TestResult| {
            test.file.as_ref().is_none_or(|file| !evidence.touched.tests.contains(file))
        };
        let flaky = evidence.flaky_tests().into_iter().filter_map(|id| base.get(id));
        self.seen.extend(flaky.filter(is_old).take(MAX_TESTS).map(|test| {
            let failure = base.flaky().chain(head.flaky()).find(|failure| failure.id == test.id);
            let error = root_error(failure.or(head.get(&test.id)).unwrap_or(test).said());
            let seen = Symptom::FlakyTest { test: test.id.to_string() }.seen(error);
            Seen { path: test.file.clone(), ..seen }
        }));
        // Most failures of a flaky test are never run again, and so are not recognised as such.
        let failed = base.failures().chain(head.failures());
        self.suspected.extend(failed.map(|test| Symptom::FlakyTest { test: test.id.to_string() }));
        self.looked_into.push(Area::Steadiness);

        if !evidence.unreported.is_empty() && !receipt.gaps.is_empty() {
            let files = some_of(&Vec::from_iter(evidence.unreported.keys()));
            let symptom = Symptom::Recipe { fault: RecipeFault::MissesTests };
            self.seen.push(symptom.seen(format!("Some tests in {files} gave no result.")));
        }
        self.looked_into.extend((!evidence.touched.tests.is_empty()).then_some(Area::ChangedTests));
    }

    fn read_budget(&mut self, receipt: &Receipt) {
        let spent = receipt.gaps.iter().filter_map(|gap| Some((limit_in(gap)?, gap)));
        let spent = BTreeMap::from_iter(spent).into_iter();
        self.seen.extend(spent.map(|(limit, gap)| Symptom::Budget { limit }.seen(&gap.0)));
        let has_worked = receipt.spend.calls > 0 || receipt.evidence.head.is_some();
        self.looked_into.extend(has_worked.then_some(Area::Budget));
    }

    /// Reads the gaps that come neither from the tests, nor from the budget, nor from CI.
    fn read_gaps(&mut self, receipt: &Receipt) {
        let Receipt { evidence, gaps, policy, .. } = receipt;
        if !matches!(evidence.not_run, Some(NotRun::NothingChanged | NotRun::DocumentsOnly)) {
            self.looked_into.push(Area::Gaps);
        }
        if gaps.is_empty() {
            return;
        }
        let mut explained = evidence.reported.as_ref().map(Reported::judge).unwrap_or_default().1;
        if evidence.not_run != Some(NotRun::NoSandbox) {
            explained.extend(evidence.judge(Terms::of(receipt)).gaps);
        }
        let own = gaps.iter().filter(|gap| !explained.contains(gap) && limit_in(gap).is_none());
        // Where none of the tools was run, another gap gives the reason.
        for Gap(text) in own.filter(|gap| !gap.0.starts_with("`sast.tools`")) {
            let tool = policy.sast.tools.iter().find(|tool| text.contains(&format!("`{tool}`")));
            let symptom = match tool {
                Some(command) => Symptom::Tool { command: command.clone() },
                None => Symptom::Gap { gist: gist(text) },
            };
            if self.seen.iter().all(|seen| seen.symptom != symptom) {
                self.seen.push(symptom.seen(text));
            }
        }
    }

    /// Other tools choose the skills in other folders, so only ours are counted.
    fn read_skills(&mut self, receipt: &Receipt) {
        let ours = receipt.skills.iter().filter(|(folder, _)| folder.starts_with(SKILLS));
        for (folder, was_chosen) in ours.take(MAX_SKILLS) {
            let symptom = Symptom::UnusedSkill { folder: folder.clone() };
            match was_chosen {
                true => self.disproved.push(symptom),
                false => self.seen.push(symptom.seen(receipt.request.title())),
            }
        }
    }
}

/// Why a run shows nothing about single tests, if that is so.
fn why_unusable(run: &TreeRun) -> Option<String> {
    let saying = |what: String, output: &str| {
        format!("{what}: {}", root_error(output)).trim_end_matches([':', ' ']).to_owned()
    };
    let failed = |command: &str, output: &str| saying(format!("`{command}` failed"), output);
    if let Some(setup) = &run.failed_setup {
        return Some(failed(&setup.command, &setup.output));
    }
    if let Some(suite) = run.suites.iter().find(|it| it.was_cut_short() || it.unexplained_failure())
    {
        return Some(saying(format!("`{}` {}", suite.command, suite.ending), &suite.output));
    }
    let failures = run.suites.iter().flat_map(|suite| suite.failures()).count();
    let unloaded = run.suites.iter().find_map(|suite| Some((suite, suite.load_errors.first()?)));
    if run.works() || (1..=MAX_TESTS).contains(&failures) && unloaded.is_none() {
        return None;
    }
    let failure = run.suites.iter().find_map(|suite| Some((suite, suite.failures().next()?)));
    Some(match (unloaded, failure) {
        (Some((suite, error)), _) => failed(&suite.command, &error.message),
        (None, Some((suite, test))) => failed(&suite.command, test.said()),
        (None, None) => "The command reported no result for any test.".to_owned(),
    })
}

/// A gap that a limit caused names the setting.
fn limit_in(gap: &Gap) -> Option<Limit> {
    Limit::ALL.into_iter().find(|limit| gap.0.contains(&format!("limits.{}", limit.key())))
}
