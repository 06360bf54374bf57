//! Tells a test that shows a change from one that only calls it.

use std::sync::LazyLock;

use regex::Regex;

use super::{Results, judge::Analysis, results::home};
use crate::domain::{kind::Kind, suite::TestResult, text::pattern, words::parts};

/// Words for code that does not run to its end.
static CRASH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(crash\w*|panic\w*|segfault\w*|exceptions?|errors?|rais\w+|throw\w*|traceback|fail(s|ing|ure)?|hangs?|deadlock\w*|infinite|overflow\w*|recursion|race)\b",
    )
});

impl Analysis<'_> {
    /// If the `witnesses` that the change wrote all check nothing, the first of them.
    pub(super) fn proof_without_a_check<'t>(
        &self,
        witnesses: &[&'t TestResult],
    ) -> Option<&'t TestResult> {
        let (checks, touched) = (&self.evidence.inspection.checks_by_test, &self.evidence.touched);
        let old_source = Results::of(&self.evidence.old_source);
        let names_a_crash = |text: &str| CRASH.is_match(&Vec::from_iter(parts(text)).join(" "));
        let is_about_a_crash = names_a_crash(&self.terms.request.text);
        let shows_it = |test: &&TestResult| match checks.get(&test.id) {
            _ if self.base.failed(&test.id) => true,
            Some(true) => true,
            // Where the fault is a crash, a call that returns is the check.
            Some(false) => {
                self.terms.request.kind != Kind::Feature
                    && old_source.failed(&test.id)
                    && (is_about_a_crash || names_a_crash(test.id.leaf()))
            }
            // Neither a neighbour that did not load nor an example in the source makes up for it.
            None => old_source.failed(&test.id) && !touched.source.contains(home(test)),
        };
        let unchecked = witnesses.iter().copied().find(|it| checks.get(&it.id) == Some(&false));
        unchecked.filter(|_| !witnesses.iter().any(shows_it))
    }
}
