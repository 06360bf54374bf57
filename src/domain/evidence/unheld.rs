//! Judges whether the tests run the changed lines, and would notice if they were wrong.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Rule,
    asks::{ACCEPT_UNTESTED, Asks},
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

/// How much it matters that the tests do not hold a piece of code.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    /// A candidate is refused for it.
    Binding,
    /// A candidate's coder is told of it.
    Advice,
    /// A maintainer has accepted the candidate's code as it is.
    Accepted,
    PullRequest,
}

impl Standing {
    fn of_unrun_lines(self) -> Severity {
        match self {
            Self::Binding => Severity::High,
            Self::Advice => Severity::Medium,
            Self::Accepted | Self::PullRequest => Severity::Low,
        }
    }

    fn of_survivor(self, mutant: &Mutant) -> Severity {
        match (self, mutant.is_whole_function()) {
            (Self::Binding, true) => Severity::High,
            (Self::Accepted, _) | (Self::PullRequest, false) => Severity::Low,
            _ => Severity::Medium,
        }
    }
}

impl Analysis<'_> {
    pub(super) fn check_hold(&self, judgement: &mut Judgement) {
        let Some(hold) =
            self.evidence.hold.as_ref().filter(|_| self.evidence.rules.asks_tests_to_hold())
        else {
            return;
        };
        // Where a test is the wrong tool, as for a linter's warning, none has to run the lines.
        let needs_tests = self.fit() != Fit::NeedsNoTest;
        let asks = Asks::of(self.terms.request);
        let standing = |path: &str, function: &str| {
            let is_in_doubt = hold.in_doubt.get(path).is_some_and(|it| it.contains(function));
            if !self.is_candidate() {
                Standing::PullRequest
            } else if asks.accepts(ACCEPT_UNTESTED, path) {
                Standing::Accepted
            } else if hold.is_advice || is_in_doubt || !needs_tests {
                Standing::Advice
            } else {
                Standing::Binding
            }
        };

        let mut findings = untested(hold, |it| standing(&it.path, &it.function).of_unrun_lines());
        let (whole, small): (Vec<_>, Vec<_>) =
            hold.with(MutantFate::Survived).partition(|mutant| mutant.is_whole_function());
        let shown = if self.is_candidate() { MAX_FINER.1 } else { MAX_FINER.0 };
        let survivors = whole.into_iter().chain(small.into_iter().take(shown));
        findings.extend(
            survivors.map(|it| it.finding(standing(&it.path, &it.function).of_survivor(it))),
        );
        let refused = findings.iter().filter(|finding| finding.blocks());
        judgement.objections.untested.extend(refused.filter_map(|finding| finding.path.clone()));
        let paths = findings.iter().filter_map(|finding| finding.path.clone());
        let accepted =
            BTreeSet::from_iter(paths.filter(|it| standing(it, "") == Standing::Accepted));
        if !accepted.is_empty() {
            let files = some_of(&Vec::from_iter(accepted));
            judgement.notes.push(format!("A maintainer accepted the untested code in {files}."));
        }
        judgement.findings.append(&mut findings);

        let is_awaited = |it: &&Mutant| {
            it.is_whole_function() && standing(&it.path, &it.function) == Standing::Binding
        };
        let untried = hold.with(MutantFate::Untried).filter(is_awaited);
        let untried = Vec::from_iter(untried.map(|mutant| &mutant.function));
        if !untried.is_empty() {
            judgement.gap(format!(
                "There was no time to find out whether the tests would notice a wrong result from \
                 {}. Raise `verify.mutation_seconds`.",
                some_of(&untried)
            ));
        }
        judgement.notes.extend(hold.note_on_disturbed_tests());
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
    fn note_on_disturbed_tests(&self) -> Option<String> {
        let tests = Vec::from_iter(self.disturbed.iter().map(|id| id.as_str()));
        (!tests.is_empty()).then(|| {
            format!(
                "These tests fail when the changed code is instrumented for coverage, so they \
                 count only up to their first failed check: {}.",
                some_of(&tests)
            )
        })
    }
}

fn untested(hold: &Hold, severity: impl Fn(&Unrun) -> Severity) -> Vec<Finding> {
    let mut findings = match hold.unrun.len() {
        ..=MAX_STRETCHES => hold.unrun.iter().map(|it| it.finding(severity(it))).collect(),
        _ => untested_by_file(hold, severity),
    };
    // The coder may think that one of those tests runs the lines.
    if let Some(note) = hold.note_on_disturbed_tests() {
        let advice = format!(" {note} Give such a check a test of its own.");
        findings.iter_mut().for_each(|finding| finding.body.push_str(&advice));
    }
    findings
}

fn untested_by_file(hold: &Hold, severity: impl Fn(&Unrun) -> Severity) -> Vec<Finding> {
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for stretch in &hold.unrun {
        files.entry(stretch.path.as_str()).or_default().push(stretch);
    }
    let of_file = |(path, stretches): (&str, Vec<&Unrun>)| {
        let blocks = stretches.iter().any(|it| severity(it) == Severity::High);
        let severity = if blocks { Severity::High } else { severity(stretches[0]) };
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
                "Tests run this line, and still pass when it is altered. Add a case that tells the \
                 two versions apart, unless they behave the same.",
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
