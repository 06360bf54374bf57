//! Decides whether a candidate needs a test that shows it: by its edits first, then by the request.

use super::{RedAtBase, inspection::EditKind, judge::Analysis, naming::mentions};
use crate::domain::{
    intent::asks_for_behaviour,
    kind::{Kind, orders_behaviour},
    paths::file_name,
    repair::comments::needs_no_proof,
    request::Goal,
    title::{Title, Topic},
};

/// How a candidate's edits stand to its request.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Fit {
    /// The request is for such edits, and a test is the wrong tool for them.
    NeedsNoTest,
    /// The request is for behaviour, which edits of these kinds cannot change.
    CannotSatisfy(String),
    /// A test has to tell.
    Open,
}

impl Analysis<'_> {
    pub(super) fn fit(&self) -> Fit {
        let (edits, request) = (&self.evidence.inspection.edits, self.terms.request);
        // The step that failed, and then passes, is the test of a repair of CI.
        if request.goal == Some(Goal::Ci) {
            return Fit::NeedsNoTest;
        }
        if edits.is_empty() || !self.evidence.rules.reads_the_source() {
            return Fit::Open;
        }
        if !edits.contains(&EditKind::Logic) && needs_no_proof(self.evidence, request) {
            return Fit::NeedsNoTest;
        }
        let title = Title::of(&request.text);
        let topics = title.topics();
        if edits.contains(&EditKind::Logic) {
            let is_lint = topics.contains(&Topic::Lint) && request.kind != Kind::Feature;
            let is_fault = title.complains(true) || title.names_a_fault();
            return if is_lint && !is_fault { Fit::NeedsNoTest } else { Fit::Open };
        }
        let is_served = |topic: &Topic| edits.iter().any(|edit| edit.serves(*topic));
        if topics.iter().any(is_served) || self.names_a_changed_setting(title.subject) {
            return Fit::NeedsNoTest;
        }
        // A part of a weave may well be the one that writes the documents or the tests.
        let is_whole = self.evidence.red_at_base == RedAtBase::Counts;
        let wants_behaviour = self.terms.need_proof()
            || is_whole
                && request.kind == Kind::Change
                && topics.is_empty()
                && orders_behaviour(&title);
        // Logs and types bring their imports along.
        let has_reason =
            edits.contains(&EditKind::Logging) || edits.contains(&EditKind::Annotations);
        let telling = edits.iter().filter(|edit| !(has_reason && **edit == EditKind::Imports));
        match telling.map(|edit| edit.harmless_name()).collect::<Option<Vec<_>>>() {
            Some(names) if wants_behaviour => Fit::CannotSatisfy(names.join(" and ")),
            _ => Fit::Open,
        }
    }

    /// Whether a candidate is blocked unless a test shows it. A `change` is, if it edits logic and a
    /// maintainer's own words ask for other behaviour.
    pub(super) fn needs_proof(&self) -> bool {
        let (evidence, request) = (self.evidence, self.terms.request);
        let is_own_request = self.terms.targets.is_empty()
            && request.goal.is_none()
            && evidence.red_at_base == RedAtBase::Counts;
        self.terms.need_proof()
            || self.is_candidate()
                && evidence.rules.reads_the_source()
                && evidence.inspection.edits.contains(&EditKind::Logic)
                && is_own_request
                && request.kind == Kind::Change
                && !request.waives_proof
                && asks_for_behaviour(&request.text)
    }

    /// Whether no code changed, and the title names a file that did.
    fn names_a_changed_setting(&self, title: &str) -> bool {
        use EditKind::{Data, Documents, Tests, Tooling};
        let (edits, touched) = (&self.evidence.inspection.edits, &self.evidence.touched);
        let is_named = |path: &String| {
            let name = file_name(path).trim_start_matches('.');
            mentions(&title.to_lowercase(), &name.to_lowercase())
        };
        edits.iter().all(|edit| matches!(edit, Data | Documents | Tests | Tooling))
            && touched.source.iter().chain(&touched.runner_config).any(is_named)
    }
}

impl EditKind {
    /// Whether an edit of this kind can be what a request about `topic` asks for.
    fn serves(self, topic: Topic) -> bool {
        match topic {
            Topic::Lint | Topic::Upkeep => true,
            Topic::Prose => matches!(self, Self::Comments | Self::Documents | Self::Data),
            Topic::Types => !matches!(self, Self::Logging | Self::Names),
            Topic::Logging => matches!(self, Self::Logging | Self::Data),
            Topic::Layout => {
                matches!(self, Self::Formatting | Self::Imports | Self::Documents | Self::Tooling)
            }
            Topic::Names => {
                matches!(self, Self::Names | Self::Documents | Self::Tooling | Self::Data)
            }
            Topic::Tests => matches!(self, Self::Tests | Self::Tooling),
            Topic::Tooling => matches!(self, Self::Tooling | Self::Data | Self::Documents),
        }
    }

    /// What to call edits of this kind, if they surely leave behaviour as it is.
    fn harmless_name(self) -> Option<&'static str> {
        match self {
            Self::Comments => Some("comments"),
            Self::Annotations => Some("annotations"),
            Self::Logging => Some("logging"),
            Self::Formatting => Some("formatting"),
            Self::Tests => Some("tests"),
            Self::Documents => Some("documents"),
            Self::Logic | Self::Imports | Self::Names | Self::Tooling | Self::Data => None,
        }
    }
}
