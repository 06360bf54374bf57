//! Judges whether the tests run the changed lines, and would notice if they were wrong.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Rule,
    exemption::Fit,
    hold::{Hold, Mutant, MutantFate, Unrun},
    judge::{Analysis, Judgement},
};
use crate::domain::{
    finding::{Finding, Severity},
    text::{counted, some_of},
};

/// With more stretches of untested lines than this, each file has one finding.
const MAX_STRETCHES: usize = 5;

/// The most findings about finer mutants, in a pull request and in a candidate.
const MAX_FINER: (usize, usize) = (3, 10);

const ADD_A_TEST: &str =
    "Add a test that runs this code and checks what it does, or remove the code.";

impl Analysis<'_> {
    pub(super) fn check_hold(&self, judgement: &mut Judgement) {
        let Some(hold) =
            self.evidence.hold.as_ref().filter(|_| self.evidence.rules.asks_tests_to_hold())
        else {
            return;
        };
        // Where a test is the wrong tool, as for a linter's warning, none has to run the lines.
        let needs_tests = self.fit() != Fit::NeedsNoTest;
        let is_binding = self.is_candidate() && hold.is_binding() && needs_tests;
        let [coarse, unrun, finer] = match (is_binding, self.is_candidate()) {
            (true, _) => [Severity::High, Severity::High, Severity::Medium],
            (false, true) => [Severity::Medium; 3],
            (false, false) => [Severity::Medium, Severity::Low, Severity::Low],
        };
        judgement.findings.extend(untested(hold, unrun));
        let (whole, small): (Vec<_>, Vec<_>) =
            hold.with(MutantFate::Survived).partition(|mutant| mutant.is_whole_function());
        let shown = if self.is_candidate() { MAX_FINER.1 } else { MAX_FINER.0 };
        judgement.findings.extend(whole.iter().map(|mutant| mutant.finding(coarse)));
        judgement.findings.extend(small.iter().take(shown).map(|mutant| mutant.finding(finer)));

        let untried = hold.with(MutantFate::Untried).filter(|mutant| mutant.is_whole_function());
        let untried = Vec::from_iter(untried.map(|mutant| &mutant.function));
        if is_binding && !untried.is_empty() {
            judgement.gap(format!(
                "There was no time to find out whether the tests would notice a wrong result from \
                 {}. Raise `verify.mutation_seconds`.",
                some_of(&untried)
            ));
        }
        if !hold.disturbed.is_empty() {
            let tests = Vec::from_iter(hold.disturbed.iter().map(|id| id.as_str()));
            judgement.notes.push(format!(
                "These tests do not pass with probes in the changed code, so what they run and \
                 catch is not counted: {}.",
                some_of(&tests)
            ));
        }
        judgement.notes.extend_from_slice(&hold.unmeasured);
        if needs_tests {
            self.check_idle_proof(hold, judgement);
        }
    }

    fn check_idle_proof(&self, hold: &Hold, judgement: &mut Judgement) {
        let witnesses = self.evidence.witnesses();
        let Some(first) = witnesses.first().filter(|_| self.needs_proof()) else { return };
        if witnesses.iter().all(|test| hold.idle.contains(&test.id)) {
            judgement.raise(Rule::NoProof.about(Severity::High, first).saying(
                format!("`{}` runs none of the changed code", first.id.leaf()),
                "It fails without the change, but never calls a changed function, so it does not \
                 show that the change works. Add a test that calls the code and checks the result.",
            ));
        }
    }
}

impl Hold {
    /// Whether these results can block a candidate.
    pub fn is_binding(&self) -> bool {
        !self.is_advice && self.disturbed.is_empty()
    }
}

fn untested(hold: &Hold, severity: Severity) -> Vec<Finding> {
    if hold.unrun.len() <= MAX_STRETCHES {
        return hold.unrun.iter().map(|stretch| stretch.finding(severity)).collect();
    }
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for stretch in &hold.unrun {
        files.entry(stretch.path.as_str()).or_default().push(stretch);
    }
    let of_file = |(path, stretches): (&str, Vec<&Unrun>)| {
        let lines = BTreeSet::from_iter(stretches.iter().flat_map(|it| &it.lines));
        let listed =
            stretches.iter().map(|it| format!("{} in {}: {}", it.span(), it.function, it.code));
        let title = format!("No test runs {} of `{path}`", counted(lines.len(), "changed line"));
        let finding = Rule::UntestedLines.finding(severity, path).saying(title, ADD_A_TEST);
        let output = Some(Vec::from_iter(listed).join("\n"));
        Finding { output, ..finding.at(path, lines.first().map(|line| **line)) }
    };
    files.into_iter().map(of_file).collect()
}

impl Unrun {
    pub fn finding(&self, severity: Severity) -> Finding {
        let Self { path, function, lines, code } = self;
        let finding = Rule::UntestedLines.finding(severity, &format!("{path} {function} {code}"));
        let finding =
            finding.saying(format!("No test runs {} of `{function}`", self.span()), ADD_A_TEST);
        let end_line = lines.last().copied().filter(|_| lines.len() > 1);
        Finding { end_line, quote: Some(code.clone()), ..finding.at(path, lines.first().copied()) }
    }

    fn span(&self) -> String {
        match (self.lines.first(), self.lines.last()) {
            (Some(first), Some(last)) if first < last => format!("lines {first} to {last}"),
            (first, _) => format!("line {}", first.unwrap_or(&0)),
        }
    }
}

impl Mutant {
    /// The finding for this mutant if it survives. Its `output` is the fault, as a diff.
    pub fn finding(&self, severity: Severity) -> Finding {
        let Self { path, line, function, before, after, .. } = self;
        let (subject, title, body) = match self.is_whole_function() {
            true => (
                "",
                format!("The tests do not notice when `{function}` does nothing"),
                "Tests run this function, and still pass when its body is replaced. Check its \
                 result, or its effect, against a known value.",
            ),
            false => (
                before.as_str(),
                format!("The tests do not notice a fault in `{function}`"),
                "Tests run this line, and still pass when it is altered. Add a case that tells \
                 the two apart, unless they mean the same.",
            ),
        };
        let finding =
            Rule::MutantSurvives.finding(severity, &format!("{path} {function} {subject}"));
        let output = Some(format!("- {before}\n+ {after}"));
        Finding { output, ..finding.saying(title, body).at(path, Some(*line)) }
    }
}

impl Finding {
    /// Whether this finding names untested lines in the function of `mutant`, or in all of its file.
    pub fn may_be_about_unrun(&self, mutant: &Mutant) -> bool {
        let is_named = |name: &String| self.title.ends_with(&format!("`{name}`"));
        Rule::of(self) == Some(Rule::UntestedLines)
            && self.path.as_ref() == Some(&mutant.path)
            && (is_named(&mutant.function) || is_named(&mutant.path))
    }

    /// The edit that would pass the tests, if this finding is about one.
    pub fn surviving_edit(&self) -> Option<&str> {
        self.output.as_deref().filter(|_| Rule::of(self) == Some(Rule::MutantSurvives))
    }
}
