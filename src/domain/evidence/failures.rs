//! Decides who is to blame for each test that fails with the change.

use super::{
    RedAtBase, Rule,
    judge::{Inquiry, Judgement},
    results::home,
};
use crate::domain::{
    finding::{Finding, Severity},
    suite::{TestId, TestResult},
    text::some_of,
};

/// The most changed files that a failure's message is searched for.
const MAX_SEARCHED: usize = 100;

/// What a test did before the change.
#[derive(Clone, Copy, PartialEq)]
enum Past {
    Passed,
    /// It failed, or could not be run.
    Red,
    /// It did not exist, or did not count.
    New,
}

impl Inquiry<'_> {
    pub(super) fn check_failures(&self, judgement: &mut Judgement) {
        let former = self.evidence.predecessors();
        let past = |test: &TestResult| self.past(test, former.get(&test.id).copied());

        let mut inherited = Vec::new();
        for test in self.head.failures() {
            let (rule, title, body) = match past(test) {
                Past::Passed => (
                    Rule::TestFails,
                    "fails",
                    "passed before the change and fails with it. Repair the code; if the new \
                     behaviour is meant, the test has to change with it",
                ),
                Past::New => (
                    Rule::NewTestFails,
                    "is new and fails",
                    "must pass. Repair the code or the test",
                ),
                Past::Red if self.terms.excuses(test.id.as_str()) => continue,
                Past::Red if self.evidence.red_at_base == RedAtBase::Deferred => continue,
                Past::Red if self.is_candidate() && self.terms.names_test(test) => (
                    Rule::StillFails,
                    "still fails",
                    "failed before the change, which was asked to make it pass. Repair the code",
                ),
                Past::Red => {
                    inherited.push(test.id.as_str());
                    continue;
                }
            };
            let finding = rule
                .about(Severity::High, test)
                .saying(format!("`{}` {title}", test.id.leaf()), format!("`{}` {body}.", test.id));
            judgement.raise(self.at_changed_source(finding));
        }
        if !inherited.is_empty() {
            judgement.gap(format!(
                "Already red before the change, so nobody is blamed: {}. Repair such tests, or \
                 list them in `verify.known_failures`.",
                some_of(&inherited)
            ));
        }
        for test in self.head.flaky() {
            judgement.raise(self.flaky(test, past(test)));
        }
    }

    fn past(&self, test: &TestResult, former: Option<&TestId>) -> Past {
        let id = former.filter(|_| !self.base.ran(&test.id)).unwrap_or(&test.id);
        if self.base.passed(id) {
            return Past::Passed;
        }
        let base_is_unknown = self.base.is_partial()
            || self.evidence.base.as_ref().is_some_and(|run| run.failed_setup.is_some());
        let may_have_existed = base_is_unknown
            && self.base.get(id).is_none()
            && !self.evidence.touched.contains(home(test));
        if self.base.failed(id) || may_have_existed { Past::Red } else { Past::New }
    }

    fn flaky(&self, test: &TestResult, past: Past) -> Finding {
        // A fix that works every other time is no fix, and neither is its test a test.
        let is_ours = match past {
            Past::Passed => false,
            Past::Red => self.terms.names_test(test),
            Past::New => true,
        };
        let severity = if is_ours { self.strictness() } else { Severity::Low };
        Rule::Flaky.about(severity, test).saying(
            format!("`{}` is flaky", test.id.leaf()),
            format!(
                "`{}` failed in one run and passed in another, on the same commit. Remove what \
                 it leaves to chance, time or order.",
                test.id
            ),
        )
    }

    /// Moves a finding to the changed line that its traceback passes through, if there is one.
    fn at_changed_source(&self, finding: Finding) -> Finding {
        let output = finding.output.as_deref().unwrap_or_default();
        let mut source = self.evidence.touched.source.iter().take(MAX_SEARCHED);
        match source.find_map(|path| Some((path, line_in(output, path)?))) {
            Some((path, line)) => finding.at(path, Some(line)),
            None => finding,
        }
    }
}

/// The last line of `path` that `output` refers to, as `path:12` or `"path", line 12`.
fn line_in(output: &str, path: &str) -> Option<u32> {
    output.rmatch_indices(path).find_map(|(at, _)| {
        if output[..at].ends_with(|c: char| c.is_alphanumeric() || "_-.".contains(c)) {
            return None;
        }
        let rest = &output[at + path.len()..];
        let rest = rest.strip_prefix(':').or_else(|| rest.strip_prefix("\", line "))?;
        rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    })
}
