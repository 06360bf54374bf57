//! Judges the tests that `fix coverage` wrote.

use super::{
    measurement::{Coverage, Function, written_tests},
    work::left_open,
};
use crate::domain::{
    evidence::{
        Evidence, NotRun, Rule,
        hold::{Mutant, MutantFate},
        inspection::EditKind,
    },
    finding::{Finding, Gap, Severity},
    suite::TestId,
    text::some_of,
};

/// Adds to the `findings` and `gaps` that the other rules have made of `evidence`.
pub fn judge(evidence: &Evidence, findings: &mut Vec<Finding>, gaps: &mut Vec<Gap>) {
    let edited = edited_source(evidence);
    if edited.is_empty() {
        findings.iter_mut().filter(|it| is_failed_check(it, evidence)).for_each(report_as_bug);
    }
    findings.extend(edited.into_iter().map(|path| {
        let body = "Only tests may change. Leave this file's other code as it was. If it has a \
                    bug, report the bug.";
        let finding = Rule::SourceEdited.finding(Severity::High, path);
        finding.saying(format!("`{path}` is source, and was edited"), body).at(path, None)
    }));
    let is_settled = findings.iter().any(Finding::blocks)
        || !gaps.is_empty()
        || evidence.not_run == Some(NotRun::NothingChanged);
    match &evidence.coverage {
        Some(coverage) if coverage.after.lines().1 > 0 || coverage.before.lines().1 == 0 => {
            findings.extend(coverage.unsteady.iter().map(|id| unsteady(id, evidence)));
            // Tests that could not be measured are a gap, and are blamed for nothing.
            let unmeasured = disturbed(coverage, evidence);
            let strict = if unmeasured.is_some() { Severity::Medium } else { Severity::High };
            check_hold(coverage, strict, findings, gaps);
            gaps.extend(unmeasured);
        }
        _ if is_settled => {}
        _ => gaps.push(Gap::new("No new test was measured against the pull request's lines.")),
    }
}

/// Whether a new test fails on source that nobody touched. The coder is not asked to make it pass,
/// since the shortest way there is to expect the wrong result.
pub fn may_show_a_bug(evidence: &Evidence, findings: &[Finding]) -> bool {
    edited_source(evidence).is_empty() && findings.iter().any(|it| is_failed_check(it, evidence))
}

fn is_failed_check(finding: &Finding, evidence: &Evidence) -> bool {
    match Rule::of(finding) {
        Some(Rule::NewTestFails) => true,
        Some(Rule::TestFails) => {
            finding.path.as_ref().is_some_and(|path| evidence.touched.tests.contains(path))
        }
        _ => false,
    }
}

fn report_as_bug(finding: &mut Finding) {
    finding.title += ", which may show a bug";
    finding.body = "The source is as the pull request has it, so either that or the test is \
                    wrong. Do not change the test to expect a wrong result."
        .to_owned();
}

/// The source files in which more changed than the tests that live inside them.
fn edited_source(evidence: &Evidence) -> Vec<&String> {
    use EditKind::{Data, Logging, Logic, Names};
    let Evidence { touched, inspection, .. } = evidence;
    let plain = Vec::from_iter(touched.source.difference(&touched.tests));
    let edits_code = inspection.edits.iter().any(|it| matches!(it, Logic | Names | Logging | Data));
    if plain.is_empty() && edits_code { touched.source.iter().collect() } else { plain }
}

fn unsteady(id: &TestId, evidence: &Evidence) -> Finding {
    let test = evidence.results().get(id);
    let finding = Rule::Flaky.finding(Severity::High, id.as_str()).saying(
        format!("`{}` is flaky", id.leaf()),
        format!(
            "`{id}` failed when it was repeated. Remove what it leaves to chance, time or order."
        ),
    );
    let (path, line) = test.map(|test| (test.file.clone(), test.line)).unwrap_or_default();
    Finding { path, line, ..finding }
}

/// This is all the proof that such a change has, so `verify.require_coverage` does not waive it.
fn check_hold(
    coverage: &Coverage,
    strict: Severity,
    findings: &mut Vec<Finding>,
    gaps: &mut Vec<Gap>,
) {
    let functions = coverage.functions();
    // What is left open is advice, unless nothing at all was gained.
    let has_gained = functions.values().any(Function::has_gained);
    let severity = if has_gained { Severity::Medium } else { strict };
    let open = Vec::from_iter(left_open(&coverage.after, severity));
    if !has_gained && open.is_empty() {
        gaps.push(Gap::new(
            "The new tests were not seen to run another line or catch another deliberate fault.",
        ));
    }
    findings.extend(open);

    let mut untried = Vec::new();
    for ([_, name], function) in &functions {
        let mutants = if function.is_in_doubt() { &function.alone } else { &function.after };
        let with = |fate| mutants.iter().copied().find(|it| it.fate == fate);
        let is_run = function.is_newly_run() || with(MutantFate::Survived).is_some();
        if let Some(whole) = function.unheld() {
            findings.extend(is_run.then(|| whole.finding(strict)));
        } else if function.is_newly_run() && !mutants.iter().any(|it| it.is_caught()) {
            let is_missing = function.is_in_doubt() && coverage.alone.is_none();
            match with(MutantFate::Survived) {
                Some(mutant) => findings.push(unchecked(mutant, strict)),
                None if is_missing || with(MutantFate::Untried).is_some() => untried.push(name),
                None => {}
            }
        }
    }
    if !untried.is_empty() && strict == Severity::High {
        gaps.push(Gap(format!(
            "The new tests were not tried against a wrong result from {}. Raise \
             `verify.mutation_seconds`.",
            some_of(&untried)
        )));
    }
}

fn unchecked(mutant: &Mutant, severity: Severity) -> Finding {
    mutant.finding(severity).saying(
        format!("The new tests run `{}`, and notice no fault in it", mutant.function),
        "Check its result, or its effect, against a known value.",
    )
}

fn disturbed(coverage: &Coverage, evidence: &Evidence) -> Option<Gap> {
    let written = written_tests(evidence);
    let tests = coverage.after.disturbed.iter().filter(|id| written.contains(id));
    let tests = Vec::from_iter(tests.map(TestId::as_str));
    let reason = "These new tests fail when the changed code is instrumented for coverage, so they \
                  were not measured";
    (!tests.is_empty()).then(|| Gap(format!("{reason}: {}.", some_of(&tests))))
}
