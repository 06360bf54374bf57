//! What a run that writes code is asked to do.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::inputs::RunInputs;
use crate::{
    agent::Note,
    domain::{
        critique::targets::request_to_fix,
        finding::Finding,
        id::Sha,
        receipt::{Receipt, RunKind},
        request::Request,
        triage::Triage,
    },
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AtlasOrder {
    pub coders: Coders,
    /// The head of the branch.
    pub base: Sha,
    pub request: Request,
    /// Text that explains the request, such as the pull request's description.
    pub background: Vec<Note>,
    /// The findings to fix.
    pub targets: Vec<Finding>,
    pub revising: Option<Revision>,
    /// The login of the person who asked, if it is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asker: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Coders {
    /// One coder does all the work, as in `atlas`.
    One,
    /// The work is split over several coders, as in `weave`.
    Several,
}

/// A withdrawn proposal, and what a maintainer wants changed in it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub head: Sha,
    pub candidate: Sha,
    pub feedback: String,
}

/// What the INTENT_CAPTURED stage fixes for the rest of a run, however often the run is resumed.
#[derive(Serialize, Deserialize)]
pub struct FrozenOrder {
    pub order: AtlasOrder,
    pub policy_commit: Sha,
    /// The git folder, by which the command line tells its own runs from other repositories'.
    pub local_repository: Option<PathBuf>,
}

impl FrozenOrder {
    /// The name under which the ledger records it.
    pub const STEP: &str = "intent";
}

impl AtlasOrder {
    /// A request that names a task list is a weave, whichever command brought it.
    pub fn new(base: Sha, request: Request) -> Self {
        let coders = if request.tasks.is_some() { Coders::Several } else { Coders::One };
        Self {
            coders,
            base,
            request,
            background: Vec::new(),
            targets: Vec::new(),
            revising: None,
            asker: None,
        }
    }

    pub fn weave(base: Sha, request: Request) -> Self {
        Self { coders: Coders::Several, ..Self::new(base, request) }
    }

    /// The order to fix `targets`, which are findings of a review of `base`.
    pub fn fixing(base: Sha, targets: Vec<Finding>) -> Self {
        let request = request_to_fix(&targets);
        Self { targets, ..Self::new(base, request) }
    }

    /// Repeats the order behind `receipt` on `base`, for one coder who starts from its candidate.
    pub fn revising(receipt: &Receipt, base: Sha, feedback: &str) -> Self {
        let (head, candidate) = (receipt.head.clone(), receipt.examined().clone());
        Self {
            coders: Coders::One,
            targets: receipt.targets.clone(),
            revising: Some(Revision { head, candidate, feedback: feedback.to_owned() }),
            ..Self::new(base, receipt.request.clone())
        }
    }

    /// This order with the fields of a `revise`. Another task list makes it a weave of that list.
    pub fn asking(self, request: Request) -> Self {
        let coders =
            if request.tasks == self.request.tasks { self.coders } else { Coders::Several };
        Self { coders, request, ..self }
    }

    pub fn kind(&self) -> RunKind {
        match self.coders {
            Coders::One => RunKind::Atlas,
            Coders::Several => RunKind::Weave,
        }
    }

    pub(super) fn inputs<'a>(&'a self, triage: &'a Triage) -> RunInputs<'a> {
        let Self { base, request, targets, .. } = self;
        let asker = self.asker.as_deref();
        RunInputs { kind: self.kind(), base, head: base, request, targets, triage, asker }
    }

    /// What the critics should know beyond the request.
    pub(super) fn background_with_feedback(&self) -> Vec<Note> {
        let feedback =
            self.revising.iter().map(|old| Note::new("a maintainer's feedback", &old.feedback));
        self.background.iter().cloned().chain(feedback).collect()
    }
}
