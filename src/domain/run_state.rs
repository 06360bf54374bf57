//! Where a run stands. That is apart from its verdict, which says what the run found.

/// Defines the states with the word that the database and the dashboard's addresses use for each.
macro_rules! states {
    ($($(#[$doc:meta])* $variant:ident => $word:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum RunState { $($(#[$doc])* $variant),* }

        impl RunState {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word),* }
            }
        }
    };
}

states! {
    Running => "running",
    /// The run has its verdict, and left nothing to approve.
    Finished => "finished",
    Answered => "answered",
    /// Its proposal waits for approval.
    Proposed => "proposed",
    /// Its proposal waits, but the branch has moved.
    Stale => "stale",
    AwaitsPlanApproval => "awaits-plan-approval",
    AwaitsTestCommand => "awaits-test-command",
    AwaitsCi => "awaits-ci",
    /// Its proposal is set aside while `revise` runs.
    BeingRevised => "being-revised",
    Pushed => "pushed",
    /// Its proposal was approved, and the branch's author was told how to take it.
    HandedOver => "handed-over",
    /// Its stale proposal was approved, and another run made the change again.
    Replayed => "replayed",
    Rejected => "rejected",
    Expired => "expired",
    /// The pull request was closed while the run waited.
    Closed => "closed",
    /// A later review of the same commit holds the verdict, as it does after a dismissal.
    Rechecked => "rechecked",
    Superseded => "superseded",
    Cancelled => "cancelled",
    Refused => "refused",
    Interrupted => "interrupted",
    Failed => "failed",
}

impl RunState {
    /// The states in which a run waits for a maintainer.
    pub const WAITING: [Self; 4] =
        [Self::Proposed, Self::Stale, Self::AwaitsPlanApproval, Self::AwaitsTestCommand];

    pub fn named(word: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|state| state.as_str() == word)
    }

    pub fn is_waiting(self) -> bool {
        Self::WAITING.contains(&self)
    }
}
