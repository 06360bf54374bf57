//! Decides from the evidence whether a recipe runs the repository's tests.

use crate::domain::{
    contradiction::those_present,
    evidence::{Evidence, NotRun, Results, Terms, cause::root_error},
    finding::{Finding, Gap, Lens, Severity},
    policy,
    receipt::Receipt,
    suite::{Anomaly, Ending, Fate, SuiteRun},
    text::{counted, some_of},
    verdict::Status,
};

/// The rule of the finding that says why a recipe does not work.
const RECIPE_FAILS: &str = "recipe-fails";

/// "Nearly all pass" means that at most one test in this many fails. This is stricter than
/// [`SuiteRun::works`], which also tolerates a few failures in a small suite: that only decides
/// whether a run is usable, while this decides whether to propose a recipe as verified.
const TESTS_PER_FAILURE: usize = 10;

/// Returns a finding if the recipe does not work, or a gap if a run that would show it is missing.
pub fn judge(evidence: &Evidence, terms: Terms<'_>) -> (Vec<Finding>, Vec<Gap>) {
    if let Some(finding) = failure(evidence, terms) {
        return (vec![finding], Vec::new());
    }
    if evidence.head.is_none() || calls_for_run_without_source(evidence, terms) {
        return (
            Vec::new(),
            vec![Gap::new("The test settings were not proven: a test run with them is missing.")],
        );
    }
    let results = evidence.results();
    let red = results.failures().map(|test| test.id.as_str()).filter(|id| !terms.excuses(id));
    let red = Vec::from_iter(red);
    let advice = (!red.is_empty()).then(|| {
        Finding::floor("recipe-leaves-red", Lens::DoesItRun, Severity::Low, "").saying(
            format!("The test settings leave {} failing", counted(red.len(), "test")),
            format!("Repair {}, or list such tests in `verify.known_failures`.", some_of(&red)),
        )
    });
    (Vec::from_iter(advice), Vec::new())
}

/// Whether a run without the source is needed to show that the results come from the repository. A
/// planted test that failed already shows that. A report or printed lines do not, because the
/// command could have made them up.
pub fn calls_for_run_without_source(evidence: &Evidence, terms: Terms<'_>) -> bool {
    evidence.head.is_some()
        && evidence.without_source.is_none()
        && evidence.plantings().iter().all(|planting| planting.fate() != Fate::Failed)
        && failure(evidence, terms).is_none()
}

/// The finding that a recipe does not work, for the reason that `title` gives.
pub fn recipe_fails(title: impl Into<String>, output: Option<&str>) -> Finding {
    let body = "The test settings must run the repository's own tests and report a result for \
                each, and nearly all of them must pass.";
    let finding = Finding::floor(RECIPE_FAILS, Lens::DoesItRun, Severity::High, "");
    let output = output.filter(|output| !output.trim().is_empty()).map(str::to_owned);
    Finding { output, ..finding.saying(title, body).at(policy::FILE, None) }
}

/// How the findings and gaps in the receipt of a `setup` disagree with its evidence.
pub fn contradictions(receipt: &Receipt) -> Vec<String> {
    let (findings, gaps) = judge(&receipt.evidence, Terms::of(receipt));
    let fails = findings.iter().any(Finding::blocks);
    let is_said_to_fail = receipt.blocking().any(|finding| finding.rule == RECIPE_FAILS);
    let claims = [
        (
            fails && !is_said_to_fail,
            "the evidence shows that the test settings fail, and no finding does",
        ),
        // A file that cannot be read fails before anything is run.
        (
            !fails && is_said_to_fail && receipt.evidence != Evidence::default(),
            "the evidence does not show that the test settings fail",
        ),
        (
            !gaps.is_empty() && receipt.status == Status::Verified,
            "the status is VERIFIED, but the test settings were not proven",
        ),
    ];
    those_present(&claims)
}

/// Reports only the first thing that is wrong, since later failures would bury the cause.
fn failure(evidence: &Evidence, terms: Terms<'_>) -> Option<Finding> {
    if evidence.not_run == Some(NotRun::NoCommand) {
        return Some(recipe_fails("No test command is set, and none was found", None));
    }
    if let Some(setup) = &evidence.head.as_ref()?.failed_setup {
        let what = format!("The set-up `{}` {}", setup.command, setup.ending);
        return Some(caused_by(&what, &setup.output));
    }
    let results = evidence.results();
    let broken = results.suites().iter().find_map(|suite| broken_command(suite, terms));
    broken.or_else(|| too_few_pass(&results, terms)).or_else(|| invented(evidence, &results))
}

fn broken_command(suite: &SuiteRun, terms: Terms<'_>) -> Option<Finding> {
    let command = &suite.command;
    let is_excused = |file: &Option<String>| file.as_ref().is_some_and(|file| terms.excuses(file));
    if let Some(error) = suite.load_errors.iter().find(|error| !is_excused(&error.file)) {
        let name = error.file.as_ref().unwrap_or(command);
        return Some(caused_by(&format!("`{name}` does not build or load"), &error.message));
    }
    if suite.unexplained_failure() || !matches!(suite.ending, Ending::Exited(_)) {
        return Some(caused_by(&format!("`{command}` {}", suite.ending), &suite.output));
    }
    // No recipe can keep the repository's own code from patching its runner.
    let anomaly = suite.anomalies.iter().find(|it| !matches!(it, Anomaly::PatchedRunner { .. }))?;
    let title = format!("The results of `{command}` cannot be trusted: {anomaly}");
    Some(recipe_fails(title, Some(&suite.output)))
}

fn too_few_pass(results: &Results<'_>, terms: Terms<'_>) -> Option<Finding> {
    let passes = results.passes().count();
    let red = Vec::from_iter(results.failures().filter(|test| !terms.excuses(test.id.as_str())));
    let ran = passes + red.len();
    let output = results.suites().last().map(|suite| suite.output.as_str());
    if red.len() * TESTS_PER_FAILURE > ran {
        let what = format!("{} of {} failed", red.len(), counted(ran, "test"));
        let message = red.iter().find_map(|test| test.message.as_deref());
        return Some(caused_by(&what, message.or(output).unwrap_or_default()));
    }
    let title = match results.all().next() {
        None => "The command reported no result for any test",
        Some(_) => "No test passed",
    };
    (passes == 0).then(|| recipe_fails(title, output))
}

fn invented(evidence: &Evidence, results: &Results<'_>) -> Option<Finding> {
    if evidence.plantings().iter().any(|planting| planting.fate() == Fate::Passed) {
        return Some(recipe_fails("A planted test that must fail was reported as passing", None));
    }
    let without_source = Results::of(&evidence.without_source);
    let title = "The same tests pass when the repository's source and tests are removed";
    results.passes().all(|test| without_source.passed(&test.id)).then(|| recipe_fails(title, None))
}

/// Says `what` happened, with the root error in `output`.
fn caused_by(what: &str, output: &str) -> Finding {
    let title = match root_error(output) {
        cause if cause.is_empty() => what.to_owned(),
        cause => format!("{what}: {cause:.300}"),
    };
    recipe_fails(title, Some(output))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{
        evidence::samples::{change, planting, run},
        receipt::RunKind,
        testing::receipt,
        verdict::Verdict,
    };

    fn judged(tests: &str, edit: impl FnOnce(&mut Evidence)) -> Receipt {
        let mut receipt = Receipt { evidence: change(tests, tests), ..receipt(RunKind::Atlas) };
        edit(&mut receipt.evidence);
        let (findings, gaps) = judge(&receipt.evidence, Terms::of(&receipt));
        let receipt = Receipt { findings, gaps, ..receipt }.conclude();
        assert_eq!(contradictions(&receipt), [""; 0]);
        receipt
    }

    fn suite(evidence: &mut Evidence) -> &mut SuiteRun {
        &mut evidence.head.as_mut().unwrap().suites[0]
    }

    #[test]
    fn nearly_all_tests_must_run_and_pass() {
        for (tests, verdict) in [
            ("a", Verdict::Clean),
            ("a b c d e f g h i j:fail", Verdict::Clean),
            ("a b c d e f g h j:fail", Verdict::Blocked),
            ("a:skip", Verdict::Blocked),
            ("", Verdict::Blocked),
        ] {
            assert_eq!(judged(tests, |_| {}).verdict(), verdict, "{tests}");
        }
    }

    #[test]
    fn a_command_that_does_not_end_as_its_tests_did_fails() {
        let edits: [fn(&mut Evidence); 3] = [
            |evidence| suite(evidence).ending = Ending::TimedOut,
            |evidence| suite(evidence).ending = Ending::Exited(2),
            |evidence| suite(evidence).anomalies.push(Anomaly::FailuresButExitZero),
        ];
        for edit in edits {
            assert_eq!(judged("a", edit).verdict(), Verdict::Blocked);
        }
    }

    #[test]
    fn results_must_be_shown_to_come_from_the_repository() {
        let verdict = |fate, without_source| {
            let receipt = judged("a", |evidence| {
                evidence.head.as_mut().unwrap().plantings = vec![planting(fate)];
                evidence.without_source = without_source;
            });
            receipt.verdict()
        };
        assert_eq!(verdict(Fate::Passed, None), Verdict::Blocked);
        assert_eq!(verdict(Fate::NotPlantable, None), Verdict::Incomplete);
        assert_eq!(verdict(Fate::NotPlantable, run("a")), Verdict::Blocked);
        assert_eq!(verdict(Fate::NotPlantable, run("")), Verdict::Clean);
    }

    #[test]
    fn dropping_the_finding_or_the_evidence_is_a_contradiction() {
        let failing = Receipt { findings: Vec::new(), ..judged("a:fail", |_| {}) }.conclude();
        let unproven = Receipt { evidence: Evidence::default(), ..failing.clone() };
        assert!(!contradictions(&failing).is_empty() && !contradictions(&unproven).is_empty());
    }
}
