//! The floor's test evidence in a few rows, for comments and the terminal.

use super::{ci, merge, skill};
use crate::domain::{
    evidence::{
        Evidence, NotRun, Results, Rule, RunSource, Terms,
        hold::{Hold, MutantFate},
    },
    finding::{Dismissal, Finding},
    receipt::Receipt,
    repair::coverage::Coverage,
    suite::Fate,
};

/// Plain text, with `backticks` around names that come from the repository.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Row {
    pub label: &'static str,
    pub result: String,
}

/// What the tests showed. There are no rows if the run ended before the floor began.
pub fn rows(receipt: &Receipt) -> Vec<Row> {
    if let Some(report) = &receipt.evidence.sweep {
        return super::sweep::rows(receipt, report);
    }
    rows_of(&receipt.evidence, Terms::of(receipt), &receipt.findings, &receipt.dismissed)
}

/// The same rows, for evidence that is not yet in a receipt.
pub fn rows_of(
    evidence: &Evidence,
    terms: Terms,
    findings: &[Finding],
    dismissed: &[Dismissal],
) -> Vec<Row> {
    let dismissed = dismissed.iter().map(|dismissal| &dismissal.finding);
    let raised = Vec::from_iter(findings.iter().chain(dismissed).filter_map(Rule::of));
    let rows = [
        ("Tests", tests(evidence)),
        ("Changed code", evidence.hold.as_ref().and_then(changed_code)),
        ("Before", evidence.coverage.as_ref().and_then(|it| changed_code(&it.before))),
        ("After", evidence.coverage.as_ref().and_then(|it| changed_code(&it.after))),
        ("New tests", evidence.coverage.as_ref().and_then(steadiness)),
        ("Existing tests", existing_tests(evidence, &raised).filter(|_| evidence.merge.is_none())),
        ("Planted test", planted_test(evidence, &raised)),
        ("Commands", commands(evidence)),
        ("Test settings", evidence.recipe.as_ref().map(|recipe| format!("From {}", recipe.source))),
    ];
    let unmeasured = evidence.coverage.iter().flat_map(|it| it.after.unmeasured.clone());
    let notes = evidence.judge(terms).notes.into_iter().chain(unmeasured);
    let repairs = ci::repairs(terms.request, evidence).into_iter().map(|it| ("CI", Some(it)));
    let notes = notes.map(|note| ("Note", Some(note)));
    let rows = repairs.chain(merge::rows(evidence)).chain(rows).chain(notes);
    let rows = rows.chain(evidence.skill.iter().flat_map(skill::rows));
    rows.filter_map(|(label, result)| Some(Row { label, result: result? })).collect()
}

fn tests(evidence: &Evidence) -> Option<String> {
    if let Some(result) = evidence.reported.as_ref().and_then(ci::reported) {
        return Some(result);
    }
    if let Some(reason) = evidence.not_run {
        return Some(format!("Not run: {}", why(reason)));
    }
    if evidence.head.as_ref()?.failed_setup.is_some() {
        return Some("Not run: set-up failed".to_owned());
    }
    let (base, head) = (evidence.base_results(), evidence.results());
    if head.all().next().is_none() {
        let is_broken = head.load_errors().next().is_some();
        return Some(if is_broken { "Do not build or load" } else { "No results" }.to_owned());
    }
    let already_red = head.failures().filter(|test| base.failed(&test.id)).count();
    let counts = [
        (head.failures().count() - already_red, ["fails", "fail"]),
        (head.passes().count(), ["passes", "pass"]),
        (already_red, ["failed before the change too", "failed before the change too"]),
        (evidence.flaky_tests().len(), ["is flaky", "are flaky"]),
        (head.all().count() - head.that_ran().count(), ["skipped", "skipped"]),
    ];
    let counts = counts.into_iter().filter(|(count, _)| *count > 0);
    let mut text = counts.map(|(n, words)| counted(n, words)).collect::<Vec<_>>().join(", ");
    if head.is_partial() {
        text += ", and some could not run";
    }
    match evidence.witnesses().as_slice() {
        [] => {}
        [test] => text += &format!("; `{}` fails without the change", test.id.leaf()),
        [test, more @ ..] => {
            let (name, more) = (test.id.leaf(), more.len());
            text += &format!("; `{name}` and {more} more fail without the change");
        }
    }
    Some(text)
}

fn changed_code(hold: &Hold) -> Option<String> {
    let ((run, lines), (caught, faults)) = (hold.lines(), hold.faults());
    let mut text =
        format!("Tests run {run} of {}", counted(lines, ["changed line", "changed lines"]));
    if faults > 0 {
        let faults = counted(faults, ["deliberate fault", "deliberate faults"]);
        text += &format!(", and catch {caught} of {faults}");
    }
    for (fate, reason) in [
        (MutantFate::Untried, "untried, because time ran out"),
        (MutantFate::Inconclusive, "without a clear result"),
        (MutantFate::Reviewed, "left out, on lines that were reviewed before"),
    ] {
        if let count @ 1.. = hold.with(fate).count() {
            text += &format!("; {} {reason}", counted(count, ["fault", "faults"]));
        }
    }
    (lines > 0).then_some(text)
}

fn steadiness(coverage: &Coverage) -> Option<String> {
    let is_steady = coverage.repeats > 0 && coverage.unsteady.is_empty();
    is_steady.then(|| format!("Pass in {}", counted(coverage.repeats, ["more run", "more runs"])))
}

fn why(reason: NotRun) -> &'static str {
    match reason {
        NotRun::NothingChanged => "nothing changed",
        NotRun::DocumentsOnly => "only documents changed",
        NotRun::OwnConfiguration => "only atlasbot's configuration changed",
        NotRun::SwitchedOff => "`verify.on_review` is false",
        NotRun::LeftToCi => "`verify.checks` leaves them to be reported by CI",
        NotRun::NoSandbox => "there is no sandbox",
        NotRun::NoCommand => "no test command was found",
    }
}

/// Reports on the existing tests. Returns `None` unless the change edited, moved or removed some.
fn existing_tests(evidence: &Evidence, raised: &[Rule]) -> Option<String> {
    const AS_THEY_WERE: &str = "on the new code, with the edits to tests undone";
    let mut notes = Vec::new();
    if raised.contains(&Rule::TestRemoved) {
        notes.push("some no longer run".to_owned());
    }
    if raised.contains(&Rule::TestWeakened) {
        notes.push("some check less".to_owned());
    }
    if raised.contains(&Rule::PinnedBehaviour) {
        notes.push(format!("some fail {AS_THEY_WERE}"));
    } else if let passes @ 1.. = Results::of(&evidence.old_tests).passes().count() {
        notes.push(format!("{} {AS_THEY_WERE}", counted(passes, ["passes", "pass"])));
    }
    if !evidence.successors.is_empty() {
        notes.push(format!("{} moved or renamed", evidence.successors.len()));
    }
    let text = notes.join("; ");
    let (first, rest) = text.split_at_checked(1)?;
    Some(first.to_uppercase() + rest)
}

fn planted_test(evidence: &Evidence, raised: &[Rule]) -> Option<String> {
    let plantings = evidence.plantings();
    let any = |fate| plantings.iter().any(|planting| planting.fate() == fate);
    let text = if plantings.is_empty() {
        return None;
    } else if any(Fate::Passed) {
        "atlasbot added a test that must fail, and it was reported as passing"
    } else if raised.contains(&Rule::PlantedTest) {
        "atlasbot added a test that must fail, and it was missing from the results"
    } else if any(Fate::Failed) {
        "Caught: atlasbot added a test that must fail, and it did fail"
    } else {
        "atlasbot could not add a test that must fail, or could not run it with this command"
    };
    Some(text.to_owned())
}

fn commands(evidence: &Evidence) -> Option<String> {
    let suites = &evidence.head.as_ref()?.suites;
    let names: Vec<_> = suites.iter().map(|suite| format!("`{}`", suite.command)).collect();
    let runs = counted(evidence.suite_runs as usize, ["run", "runs"]);
    let runs_of_sides = [&evidence.base, &evidence.head];
    let cached = match runs_of_sides.map(|run| run.as_ref().map(|run| run.origin)) {
        [_, Some(RunSource::Cache)] => "; the results came from an earlier review of the same code",
        [Some(RunSource::Cache), _] => "; the results without the change came from the cache",
        _ => "",
    };
    (!names.is_empty()).then(|| format!("{} ({runs}{cached})", names.join(", ")))
}

fn counted(count: usize, [one, many]: [&str; 2]) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{
        evidence::samples::{change, proven_fix},
        receipt::RunKind,
        recipe::RecipeRecord,
        testing::receipt,
    };

    fn shown(evidence: Evidence) -> Vec<String> {
        let receipt = Receipt { evidence, ..receipt(RunKind::Atlas) };
        rows(&receipt).iter().map(|row| format!("{}: {}", row.label, row.result)).collect()
    }

    #[test]
    fn a_proven_fix_names_its_test() {
        assert_eq!(
            shown(proven_fix()),
            [
                "Tests: 2 pass; `test_new` fails without the change",
                "Existing tests: 1 passes on the new code, with the edits to tests undone",
                "Planted test: Caught: atlasbot added a test that must fail, and it did fail",
                "Commands: `pytest` (8 runs)",
            ]
        );
    }

    #[test]
    fn new_failures_are_counted_apart_from_old_ones() {
        let rows = shown(change("a b c:fail d:skip", "a b:fail c:fail d:skip"));
        assert_eq!(rows[0], "Tests: 1 fails, 1 passes, 1 failed before the change too, 1 skipped");
    }

    #[test]
    fn the_recipe_and_the_notes_have_rows() {
        let recipe = Some(RecipeRecord { source: "`tox.ini`".to_owned(), ..Default::default() });
        let rows = shown(Evidence { recipe, ..change("a b c:fail", "a b c:fail") });
        let note = "Note: These tests fail without the change too: `tests/test_shop.py::test_c`.";
        assert_eq!(rows[rows.len() - 2..], ["Test settings: From `tox.ini`", note]);
    }

    #[test]
    fn nothing_is_said_of_a_floor_that_never_began() {
        assert_eq!(shown(Evidence::default()), [""; 0]);
    }
}
