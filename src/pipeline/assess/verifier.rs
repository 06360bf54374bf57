//! The verifier's two questions: whether an unproven claim is false, and whether a regression is
//! what the change set out to do.

use anyhow::Result;

use super::{claims::Claim, history::History};
use crate::{
    agent::{VerifierAnswer, VerifierInput},
    domain::{
        change::Change,
        finding::Finding,
        id::digest,
        reproduction::{IntentRuling, Shows},
        role::Role,
    },
    pipeline::dispatch::Dispatcher,
};

pub struct Verifier<'a> {
    /// Without it, no question is answered.
    pub dispatcher: Option<Dispatcher<'a>>,
    pub change: &'a Change<'a>,
    pub history: History<'a>,
}

impl Verifier<'_> {
    /// For each claim, the verifier's reason if it clearly refutes the claim.
    pub fn refutations(&self, claims: &[Claim]) -> Result<Vec<Option<String>>> {
        let findings = Vec::from_iter(claims.iter().map(|claim| &claim.finding));
        let answers = self.ask(&findings, "a model is checking the critics' claims", "")?;
        Ok(answers.into_iter().map(|answer| Some(answer.filter(|it| it.refuted)?.reason)).collect())
    }

    /// Asks whether the stated purpose calls for each regression that would fail the check. A
    /// purpose is read once, so that the verifier cannot be asked until it agrees.
    pub fn rule_on_intent(&self, findings: &mut [Finding]) -> Result<()> {
        let background = self.history.background.iter().map(|note| note.text.as_str());
        let texts = Vec::from_iter(background.chain([self.change.request.text.as_str()]));
        let purpose = &digest(&texts)[..16];
        let is_due = |finding: &&mut Finding| {
            finding.shows == Some(Shows::Regression)
                && finding.fails_the_check()
                && finding.intent.as_ref().is_none_or(|ruling| ruling.purpose != purpose)
                && self.change.targets.iter().all(|target| target.id != finding.id)
        };
        let due = Vec::from_iter(findings.iter_mut().filter(is_due));
        let answers = self.ask(
            &Vec::from_iter(due.iter().map(|finding| &**finding)),
            "a model is checking whether the change in behaviour is intended",
            &format!(", for the purpose {purpose}"),
        )?;
        for (finding, answer) in due.into_iter().zip(answers) {
            finding.intent = answer.map(|VerifierAnswer { refuted, reason }| IntentRuling {
                intended: refuted,
                reason,
                purpose: purpose.to_owned(),
            });
        }
        Ok(())
    }

    /// `question` tells the answers apart in the ledger.
    fn ask(
        &self,
        findings: &[&Finding],
        step: &str,
        question: &str,
    ) -> Result<Vec<Option<VerifierAnswer>>> {
        let Some(dispatcher) = self.dispatcher.filter(|_| !findings.is_empty()) else {
            return Ok(vec![None; findings.len()]);
        };
        dispatcher.run.report_step(step);
        let (change, history) = (self.change, self.history);
        dispatcher.ask_each(change.head, findings, |finding, worktree| {
            let file = finding.path.as_deref().and_then(|path| change.diff.file(path));
            let input = VerifierInput { intent: history.intent(change), finding, file };
            let about = format!("{} at {}{question}", finding.id, change.head);
            dispatcher.ask(Role::Verifier, &about, worktree, |context| {
                dispatcher.agents.verify(context, &input)
            })
        })
    }
}
