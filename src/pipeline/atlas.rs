//! One verified change: scout, coder, floor, critics, and at most two refine passes.

use anyhow::Result;

use super::{
    Note, Run,
    coder::{Coder, Draft},
    examine::{History, Since},
    run::NoModel,
};
use crate::{
    domain::{
        finding::{Finding, Gap, Lens, Severity},
        id::Sha,
        kind::Kind,
        receipt::{Receipt, RunKind},
        request::Request,
        stage::Stage,
    },
    git::Conflict,
};

pub struct AtlasOrder {
    /// The head of the branch.
    pub base: Sha,
    pub request: Request,
    /// Text that explains the request, such as the pull request's description.
    pub background: Vec<Note>,
    /// The findings to fix.
    pub targets: Vec<Finding>,
    pub revising: Option<Revision>,
}

/// A withdrawn proposal, and what a maintainer wants changed in it.
pub struct Revision {
    pub head: Sha,
    pub candidate: Sha,
    pub feedback: String,
}

pub enum Outcome {
    Finished(Box<Receipt>),
    /// No test command could be found. Nothing was spent.
    NeedsCommand,
    /// There is no coder, for this reason. Nothing was spent.
    NeedsModel(String),
}

impl AtlasOrder {
    pub fn new(base: Sha, request: Request) -> Self {
        Self { base, request, background: Vec::new(), targets: Vec::new(), revising: None }
    }

    /// The order behind `receipt` again, on `base`, starting from its candidate.
    pub fn revising(receipt: &Receipt, base: Sha, feedback: &str) -> Self {
        let (head, candidate) = (receipt.head.clone(), receipt.examined().clone());
        Self {
            targets: receipt.targets.clone(),
            revising: Some(Revision { head, candidate, feedback: feedback.to_owned() }),
            ..Self::new(base, receipt.request.clone())
        }
    }

    /// What the critics should know beyond the request.
    fn context(&self) -> Vec<Note> {
        let feedback =
            self.revising.iter().map(|old| Note::new("a maintainer's feedback", &old.feedback));
        self.background.iter().cloned().chain(feedback).collect()
    }
}

impl Run {
    pub fn atlas(&self, order: &AtlasOrder) -> Result<Outcome> {
        self.enter(Stage::IntentCaptured)?;
        let agents = match (self.agents(), self.lacks_sandbox()) {
            (Err(NoModel::LeftOff(reason)), _) => return Ok(Outcome::NeedsModel(reason.into())),
            (_, Some(gap)) => return self.without_coding(order, gap),
            (Err(NoModel::Missing(gap)), _) => return Ok(Outcome::NeedsModel(gap.0)),
            (Ok(agents), _) => agents,
        };
        if order.request.verify_cmd.is_none() {
            self.enter(Stage::Clarify)?;
        }
        let plan = self.floor.plan(&order.base, &order.request)?;
        if plan.commands.is_empty() && order.request.kind != Kind::Docs {
            return Ok(Outcome::NeedsCommand);
        }
        self.enter(Stage::Triaged)?;
        self.enter(Stage::Grounded)?;
        let coder = Coder::ground(self, agents, order, plan.commands)?;
        let best = self.refine(&coder, order)?;
        Ok(Outcome::Finished(self.finish(best)?.into()))
    }

    /// Makes a proposal's change again on a branch that has moved, and examines it there.
    pub fn replay(&self, old: &Receipt, head: &Sha) -> Result<Result<Receipt, Conflict>> {
        self.enter(Stage::IntentCaptured)?;
        let candidate = match self.repo().replay([&old.head, old.examined()], head)? {
            Ok(candidate) => candidate,
            Err(conflict) => return Ok(Err(conflict)),
        };
        self.enter(Stage::Triaged)?;
        self.enter(Stage::Verified)?;
        let has_edits = self.repo().tree_of(&candidate)? != self.repo().tree_of(head)?;
        let draft = Receipt {
            candidate: has_edits.then_some(candidate),
            summary: old.summary.clone(),
            targets: old.targets.clone(),
            ..self.draft(RunKind::Atlas, [head, head], &old.request)
        };
        let open = proven(old.findings.iter().chain(&old.targets));
        let receipt = self.examine(draft, &History { open: &open, ..History::default() })?;
        self.finish(receipt).map(Ok)
    }

    /// Codes and examines until nothing calls for another pass. Returns the best pass.
    fn refine(&self, coder: &Coder, order: &AtlasOrder) -> Result<Receipt> {
        let mut best: Option<Receipt> = None;
        let mut work = Vec::new();
        loop {
            self.enter(Stage::Coded)?;
            let draft = coder.code(&work)?;
            let has_finished = draft.account.is_ok();
            self.enter(Stage::Verified)?;
            let latest = self.judge(draft, order, best.as_ref())?;
            let kept = match best.take() {
                Some(earlier) if badness(&earlier) < badness(&latest) => {
                    coder.roll_back(earlier.examined())?;
                    earlier
                }
                _ => latest,
            };

            let ledger = self.journal.ledger();
            work = work_left(&kept, ledger.refine_passes());
            if work.is_empty() || !has_finished || !ledger.can_refine() {
                return Ok(kept);
            }
            drop(ledger);
            best = Some(kept);
            self.enter(Stage::Refine)?;
        }
    }

    fn judge(&self, draft: Draft, order: &AtlasOrder, last: Option<&Receipt>) -> Result<Receipt> {
        let (repo, base) = (self.repo(), &order.base);
        let moves = |from| repo.diff(from, draft.commit.as_ref().unwrap_or(base));
        let commit = last.map_or(base, Receipt::examined);
        let since = Since { commit: commit.clone(), moves: moves(commit)?, news: None };
        // The same files get the same verdict: critics are not asked until they agree.
        if let Some(last) = last.filter(|_| since.moves.is_empty()) {
            self.record_verdict(last)?;
            let mut again = last.clone();
            again.gaps.extend(draft.account.err().filter(|_| last.blocking().next().is_some()));
            return Ok(again);
        }

        let receipt = Receipt {
            candidate: draft.commit,
            summary: draft.account.clone().ok().filter(|summary| !summary.is_empty()),
            gaps: draft.account.err().into_iter().collect(),
            targets: order.targets.clone(),
            ..self.draft(RunKind::Atlas, [base, base], &order.request)
        };
        // Each pass gets fresh opinions, but what was proven stands until its test passes.
        let open = proven(last.iter().flat_map(|last| &last.findings).chain(&order.targets));
        let background = order.context();
        let history =
            History { background: &background, open: &open, dismissed: &[], since: Some(since) };
        self.examine(receipt, &history)
    }

    /// Ends a run whose result could never be verified, before a token is spent.
    fn without_coding(&self, order: &AtlasOrder, gap: Gap) -> Result<Outcome> {
        self.enter(Stage::Triaged)?;
        self.enter(Stage::Verified)?;
        let draft = self.draft(RunKind::Atlas, [&order.base, &order.base], &order.request);
        Ok(Outcome::Finished(self.finish(Receipt { gaps: vec![gap], ..draft })?.into()))
    }
}

fn proven<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<Finding> {
    let mut proven: Vec<Finding> = findings.filter(|f| f.proof.is_some()).cloned().collect();
    proven.sort_by(|a, b| a.id.cmp(&b.id));
    proven.dedup_by(|a, b| a.id == b.id);
    proven
}

/// The findings that call for another pass. A gap is our own fault, and never the coder's work.
fn work_left(receipt: &Receipt, passes_made: u32) -> Vec<Finding> {
    let calls_for_a_pass = |finding: &&Finding| {
        finding.blocks()
            || passes_made == 0 && matches!(finding.lens, Lens::Correctness | Lens::Security)
    };
    receipt.findings.iter().filter(calls_for_a_pass).cloned().collect()
}

/// Orders passes from best to worst. Gaps are left out, so that a later pass can say why it ended.
fn badness(receipt: &Receipt) -> impl Ord + use<> {
    let critical = receipt.blocking().filter(|finding| finding.severity == Severity::Critical);
    (receipt.candidate.is_none(), receipt.verdict(), critical.count(), receipt.blocking().count())
}
