//! Looks for a test that fails without the change and passes with it.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    Evidence, Results, Rule, Terms,
    exemption::Fit,
    judge::{Analysis, Judgement},
    objections::Objections,
    results::home,
};
use crate::domain::{
    change::Subject,
    finding::{Finding, Severity},
    kind::Kind,
    paths::file_name,
    repair::comments::needs_no_proof,
    suite::TestResult,
    text::pattern,
};

/// Words that cite a document as the authority for a change to code.
static CITES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(as|per|see|match|matches|according|described|documented|specified|says)\b")
});

static ABOUT_DOCUMENTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(docs|documentation|instructions|guide|manual|tutorial|wording|grammar|section|paragraph|faq|badge)\b",
    )
});

impl Evidence {
    /// The tests that fail without the change and pass with it, the plainest case first.
    pub fn witnesses(&self) -> Vec<&TestResult> {
        let (base, head) = (self.base_results(), self.results());
        let old_source = Results::of(&self.old_source);
        let flaky = self.flaky_tests();
        let steady = || head.passes().filter(|test| !flaky.contains(&test.id));
        let mut witnesses: Vec<_> =
            steady().filter(|test| base.failed(&test.id) || old_source.failed(&test.id)).collect();

        // A test of new code may not build, load or even exist without it.
        let without = if self.touched.has_test_side() { &old_source } else { &base };
        let moved = self.predecessors();
        let cannot_run = |test: &&TestResult| {
            let is_new = base.get(&test.id).is_none() && !moved.contains_key(&test.id);
            without.selects(&test.id)
                && without.get(&test.id).is_none()
                && (is_new || without.is_partial() && self.touched.contains(home(test)))
        };
        if witnesses.is_empty() && !without.suites().is_empty() {
            witnesses.extend(steady().filter(cannot_run));
            witnesses.sort_by_key(|test| base.get(&test.id).is_some());
        }
        witnesses
    }

    /// Whether the verdict rests on a test that fails without the change.
    pub(super) fn rests_on_proof(&self, terms: Terms<'_>) -> bool {
        Analysis::new(self, terms).needs_proof()
    }

    /// Whether the new tests must be run on the base's source.
    pub(super) fn calls_for_old_source(&self, terms: Terms<'_>) -> bool {
        Analysis::new(self, terms).lacks_proof().is_some() && self.touched.has_test_side()
    }
}

impl Terms<'_> {
    /// Whether the kind of request alone calls for a test that shows the change.
    pub(super) fn need_proof(&self) -> bool {
        self.subject == Subject::Candidate
            && matches!(self.request.kind, Kind::Bugfix | Kind::Feature)
    }
}

impl Analysis<'_> {
    pub(super) fn check_proof(&self, judgement: &mut Judgement) {
        let Some(severity) = self.lacks_proof() else { return };
        // A test that fails with the change has its own finding or gap, and may be the missing one.
        let is_blamed =
            |finding| matches!(Rule::of(finding), Some(Rule::NewTestFails | Rule::StillFails));
        if judgement.has_excused_test || judgement.findings.iter().any(is_blamed) {
            return;
        }
        let which = "with the new tests on the base's source";
        if self.evidence.touched.has_test_side() {
            // Where the finding would be mere advice, a missing run is no gap.
            let mut discarded = Judgement::default();
            let gaps_go_to =
                if severity == Severity::High { &mut *judgement } else { &mut discarded };
            if !gaps_go_to.require(&self.evidence.old_source, which) {
                return;
            }
        }
        if let Some((test, title, body)) = self.false_proof() {
            let finding = unproven(severity).saying(title, body);
            return judgement.raise(Finding {
                path: test.file.clone(),
                line: test.line,
                ..finding
            });
        }
        let finding = match self.fit() {
            Fit::CannotSatisfy(edits) => unsatisfied(&edits, &mut judgement.objections),
            _ => unproven(severity),
        };
        judgement.raise(match self.new_tests().next() {
            Some(test) => Finding { path: test.file.clone(), line: test.line, ..finding },
            None => finding,
        });
    }

    /// A test that fails without the change and still shows nothing, with a title and the reason.
    fn false_proof(&self) -> Option<(&TestResult, &'static str, String)> {
        let witnesses = self.evidence.witnesses();
        if let Some((test, name)) = self.proof_by_new_name(&witnesses) {
            let body = format!(
                "`{}` fails on the old source only because `{name}` is not there, which does not \
                 show the bug. Add a test that uses only what the old source has, and fails on its \
                 result. If the new name is the fix, add `kind: feature` to the request.",
                test.id.leaf()
            );
            return Some((test, "No test shows the bug", body));
        }
        let test = self.proof_without_a_check(&witnesses)?;
        let body = format!(
            "`{}` calls the code and asserts nothing, so it would pass with a wrong result. Check \
             the result against a known value. If there is none to check, add `kind: change` to \
             the request.",
            test.id.leaf()
        );
        Some((test, "No test checks the result of the change", body))
    }

    /// Documents need no run, but a bug is not fixed by editing the README.
    pub(super) fn check_documents(&self, judgement: &mut Judgement) {
        let wants_behaviour = match self.fit() {
            Fit::NeedsNoTest => false,
            Fit::CannotSatisfy(_) => true,
            Fit::Open => self.terms.need_proof(),
        };
        if self.is_candidate() && wants_behaviour && !self.asks_for_documents() {
            let finding = unsatisfied("documents", &mut judgement.objections);
            judgement.raise(finding);
        }
    }

    fn asks_for_documents(&self) -> bool {
        let (request, documents) = (self.terms.request, &self.evidence.touched.documents);
        let text = request.text.to_lowercase();
        let is_named = |path: &String| {
            let name = file_name(path).to_lowercase();
            let is_customary = ["readme", "changelog", "contributing", "license"]
                .iter()
                .any(|word| name.starts_with(word) && text.contains(word));
            is_customary || text.contains(&name)
        };
        let scope = request.scope.patterns();
        let scope_is_documents = !scope.is_empty()
            && scope.iter().all(|entry| documents.contains(entry) || entry.starts_with("docs"));
        let targets = self.terms.targets;
        let targets_are_documents = !targets.is_empty()
            && targets.iter().all(|t| t.path.as_ref().is_some_and(|p| documents.contains(p)));
        let is_about_them = ABOUT_DOCUMENTS.is_match(&text) || documents.iter().any(is_named);
        scope_is_documents || targets_are_documents || is_about_them && !CITES.is_match(&text)
    }

    /// How much it matters that no test shows the change, if it matters and none does.
    fn lacks_proof(&self) -> Option<Severity> {
        let severity = if self.is_candidate() {
            match (self.terms.request.kind, self.fit()) {
                _ if needs_no_proof(self.evidence, self.terms.request) => return None,
                (Kind::Refactor | Kind::Test | Kind::Docs, _) | (_, Fit::NeedsNoTest) => {
                    return None;
                }
                (Kind::Change, Fit::Open) if !self.needs_proof() => Severity::Medium,
                _ => Severity::High,
            }
        } else {
            let Evidence { touched, .. } = self.evidence;
            let adds_tests = !touched.tests.is_empty() && self.new_tests().next().is_some();
            (adds_tests && !touched.source.is_empty()).then_some(Severity::Low)?
        };
        let is_shown = !self.evidence.witnesses().is_empty() && self.false_proof().is_none();
        (!is_shown && !self.repairs_named_linter()).then_some(severity)
    }

    /// A linter that the request names, and that turns green, is the test of that request.
    fn repairs_named_linter(&self) -> bool {
        let mut commands = self.base.suites().iter().zip(self.head.suites());
        self.evidence.touched.runner_config.is_empty()
            && commands.any(|(base, head)| {
                head.runners.is_empty()
                    && head.ending.succeeded()
                    && !base.ending.succeeded()
                    && self.terms.names_command(&head.command)
            })
    }

    fn new_tests(&self) -> impl Iterator<Item = &TestResult> {
        let is_new = move |test: &&TestResult| {
            self.base.get(&test.id).is_none() && !self.predecessors.contains_key(&test.id)
        };
        self.head.passes().filter(is_new)
    }
}

fn unproven(severity: Severity) -> Finding {
    let body = "Every test that passes with the change also passes on the old source, so none shows \
                that the change works. Add one that fails without it.";
    let way_out = match severity {
        Severity::High => " If no test can show it, add `kind: change` to the request.",
        _ => "",
    };
    let finding = Rule::NoProof.finding(severity, "");
    finding.saying("No test fails without the change", [body, way_out].concat())
}

fn unsatisfied(edits: &str, objections: &mut Objections) -> Finding {
    let kind = if edits == "documents" { "docs" } else { "refactor" };
    objections.fitting_kind = Some(kind);
    let body = format!(
        "Only {edits} changed, and the request is for a change in behaviour. Change the code and \
         test it. If behaviour is meant to stay as it is, add `kind: {kind}` to the request."
    );
    Finding { body, ..unproven(Severity::High) }
}
