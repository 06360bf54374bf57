//! What set a review off, and how much of the last review it may build on.

use crate::{
    bot::trigger::Update,
    domain::{
        conversation::{marker::Pushed, review_state::ReviewState},
        finding::Dismissal,
        id::Sha,
    },
    pipeline::Earlier,
};

pub enum Occasion {
    Changed(Update),
    /// A workflow's step names the command.
    Step,
    Asked {
        full: bool,
    },
    /// Someone pressed the check's re-run button.
    Rerun,
    /// An approval has just moved the branch.
    Pushed(Pushed),
    Dismissed(Box<Dismissal>),
    /// An attempt was cut off after its answer, and perhaps before the end of its check.
    Unfinished,
    /// The checks of `verify.checks` have another result than at the last review.
    CiEnded,
}

impl Occasion {
    /// Whether it may be a repeat, as opposed to someone wanting the work done now.
    pub(super) fn may_repeat(&self) -> bool {
        matches!(self, Self::Changed(_) | Self::Step | Self::Unfinished)
    }

    /// Whether the head is new, and so has no result yet.
    pub(super) fn brings_the_head(&self) -> bool {
        matches!(self, Self::Pushed(_) | Self::Changed(Update { is_new_head: true, .. }))
    }

    /// The dismissals that hold for this review.
    pub(super) fn dismissals(&self, last: Option<&ReviewState>) -> Vec<Dismissal> {
        let mut dismissed = last.map(|last| last.dismissed.clone()).unwrap_or_default();
        if let Self::Dismissed(dismissal) = self {
            dismissed.retain(|earlier| earlier.finding.id != dismissal.finding.id);
            dismissed.push(Dismissal::clone(dismissal));
        }
        dismissed
    }

    /// What a review of `head`, aimed at the branch `target`, takes over from the `last` one.
    pub(super) fn builds_on(&self, last: &ReviewState, head: &Sha, target: &str) -> Earlier {
        let is_full = matches!(self, Self::Asked { full: true });
        // With nothing new to read, whoever asks must want a second opinion.
        let is_again = matches!(self, Self::Asked { .. } | Self::Rerun) && last.head == *head;
        // Earlier opinions can be ignored, but what was proven stands until its test passes.
        let open = last.open.iter().filter(|open| !is_full || open.is_proven());
        Earlier {
            base: last.base.clone(),
            head: last.head.clone(),
            open: open.cloned().collect(),
            was_read: last.read && last.target == target && !is_again && !is_full,
            overview: last.overview.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{
        conversation::review_state::ReviewConditions,
        finding::{Finding, Lens, Severity, Source},
        receipt::RunKind,
        testing::{receipt, sha},
    };

    /// A review of `sha('b')` against `main` that left one proven finding and one opinion.
    fn last_review() -> ReviewState {
        let proven = Finding::floor("rule", Lens::Security, Severity::High, "proven");
        let opinion = Finding::floor("rule", Lens::Security, Severity::High, "opinion");
        let conditions = ReviewConditions { target: "main", ..ReviewConditions::default() };
        ReviewState {
            read: true,
            open: vec![proven, Finding { source: Source::Critic, ..opinion }],
            ..ReviewState::after(&receipt(RunKind::Review), None, conditions)
        }
    }

    #[test]
    fn the_critics_skip_what_they_read_unless_someone_wants_it_read_again() {
        let skips = |occasion: Occasion, head, target| {
            occasion.builds_on(&last_review(), &sha(head), target).was_read
        };
        assert!(skips(Occasion::Changed(Update::default()), 'c', "main"));
        assert!(skips(Occasion::Asked { full: false }, 'c', "main"));
        assert!(!skips(Occasion::Asked { full: false }, 'b', "main"));
        assert!(!skips(Occasion::Rerun, 'b', "main"));
        assert!(!skips(Occasion::Asked { full: true }, 'c', "main"));
        assert!(!skips(Occasion::Changed(Update::default()), 'c', "release"));
    }

    #[test]
    fn a_full_review_forgets_opinions_but_not_what_was_proven() {
        let last = last_review();
        let open = |full| Occasion::Asked { full }.builds_on(&last, &sha('c'), "main").open;
        assert_eq!((&open(false)[..], &open(true)[..]), (&last.open[..], &last.open[..1]));
    }
}
