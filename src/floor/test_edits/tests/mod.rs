//! Edits to real test code, from its text to the findings. The results of the runs are made up.

mod checking;
mod leave;
mod strictness;

use super::EditedTests;
use crate::{
    domain::{
        change::{Change, Subject},
        evidence::{Evidence, Rules, Terms, Touched, TreeRun, samples},
        request::Request,
        suite::{Ending, LoadError, TestId, TestOutcome, TestResult},
    },
    floor::successors,
    git::testing::Scratch,
    languages::test_code::{self, Scope},
};

/// A path, with its text before and after the change.
type File<'a> = (&'a str, &'a str, &'a str);

/// What the edited tests do in their old form on the new source.
#[derive(Clone, Copy, PartialEq)]
enum OldForm {
    Passes,
    Fails,
    DoesNotBuild,
    /// They fail, as they did at base.
    WasRed,
}

/// A run in which each test in `text` has this `outcome`, and one more passes.
fn run(path: &str, text: &str, outcome: TestOutcome) -> Option<TreeRun> {
    let units = test_code::read(path, text, Scope::WholeFile).unwrap().units;
    let tests = units.iter().filter(|unit| unit.is_test).map(|unit| TestResult {
        file: Some(path.to_owned()),
        ..TestResult::new(TestId::new(path, &unit.name), outcome)
    });
    let mut run = samples::run("other")?;
    run.suites[0].tests.extend(tests);
    run.suites[0].tests.sort_by(|a, b| a.id.cmp(&b.id));
    run.suites[0].ending = Ending::Exited(outcome.is_failure().into());
    Some(run)
}

/// The evidence about a change to `tests` and `others`, of which those named `shop` are source.
fn evidence(tests: File, others: &[File], old_form: OldForm, request: &Request) -> Evidence {
    use TestOutcome::{Failed, Passed};
    let (scratch, (path, before, after)) = (Scratch::new(), tests);
    let files = [&[tests], others].concat();
    let base = scratch.commit(&Vec::from_iter(files.iter().map(|file| (file.0, file.1))));
    let head = scratch.commit(&Vec::from_iter(files.iter().map(|file| (file.0, file.2))));
    let (repo, subject) = (&scratch.repo, Subject::Candidate);
    let diff = repo.diff(&base, &head).unwrap();
    let change = Change { subject, base: &base, head: &head, diff: &diff, request, targets: &[] };

    let paths = diff.paths().map(str::to_owned);
    let (source, tests) = paths.partition(|path| path.starts_with("shop."));
    let mut touched = Touched { source, tests, ..Touched::default() };
    touched
        .restored
        .extend(touched.tests.iter().filter(|it| !request.rewrite_tests.contains(it)).cloned());
    let mut old_tests =
        run(path, before, if old_form == OldForm::Passes { Passed } else { Failed });
    if old_form == OldForm::DoesNotBuild {
        old_tests = samples::run("other");
        let error = LoadError { file: Some(path.to_owned()), line: None, message: String::new() };
        old_tests.as_mut().unwrap().suites[0].load_errors.push(error);
    }
    let mut evidence = Evidence {
        rules: Rules::CURRENT,
        touched,
        base: run(path, before, if old_form == OldForm::WasRed { Failed } else { Passed }),
        head: run(path, after, Passed),
        old_tests,
        old_source: run(path, after, Failed),
        ..Evidence::default()
    };
    evidence.successors = successors::find(repo, &change, &evidence).unwrap();
    let edited = EditedTests::read(repo, &change, &evidence.touched).unwrap();
    edited.record(repo, &change, &mut evidence).unwrap();
    evidence
}

/// The rules that a candidate breaks, other than that of proof.
fn rules(evidence: &Evidence, request: &Request) -> String {
    let terms = Terms { subject: Subject::Candidate, request, targets: &[], known_failures: &[] };
    let rules = evidence.judge(terms).findings.into_iter().map(|finding| finding.rule);
    let mut rules = Vec::from_iter(rules.filter(|rule| rule != "no-failing-test"));
    rules.dedup();
    rules.join(" ")
}

fn judged(tests: File, others: &[File], old_form: OldForm, request: &str) -> String {
    let request = request.parse().unwrap();
    rules(&evidence(tests, others, old_form, &request), &request)
}

/// A file with one test, whose statements have ` ¦ ` between them.
fn one_test(path: &str, body: &str) -> String {
    let body = body.replace(" ¦ ", "\n    ");
    match path.rsplit('.').next().unwrap() {
        "py" => format!("def test_it(self):\n    {body}\n"),
        "rs" => format!("#[test]\nfn it() {{\n    {body}\n}}\n"),
        "go" => format!("package shop\n\nfunc TestIt(t *testing.T) {{\n    {body}\n}}\n"),
        _ => format!("test('it', async (t) => {{\n    {body}\n}});\n"),
    }
}

const PY: &str = "test_shop.py";
const JS: &str = "a.test.js";
const TS: &str = "a.test.ts";
const RS: &str = "tests/shop.rs";
const GO: &str = "shop_test.go";
