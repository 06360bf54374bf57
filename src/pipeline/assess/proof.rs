//! Tests the critics' claims by running their reproducers, or else by asking the verifier.
//!
//! A claim that cannot be tested is upheld.

use std::cmp::Reverse;

use anyhow::Result;

use super::{
    claims::{Claim, ClaimState},
    history::{History, Since},
    suggestions::Suggestions,
    trials::{self, Tried},
    verifier::Verifier,
};
use crate::{
    domain::{
        change::Change,
        critique::duplicates,
        diff::Diff,
        evidence::Evidence,
        finding::{Closed, Finding},
        reproduction::TrialOutcome,
    },
    pipeline::{dispatch::Dispatcher, run::Run},
};

/// The most unproven claims that one assessment gives to the verifier.
const MAX_VERIFICATIONS: usize = 30;

/// What became of the claims.
#[derive(Default)]
pub struct Rulings {
    pub upheld: Vec<Finding>,
    /// The new claims that were disproved.
    pub refuted: Vec<Closed>,
    /// The earlier claims that no longer hold.
    pub fixed: Vec<Closed>,
}

/// What is to become of a claim, once its reproducer has had its say.
#[derive(Debug, PartialEq, Eq)]
enum Ruling {
    Uphold,
    Close(&'static str),
    AskVerifier,
}

/// Rules on each claim. Without a `dispatcher` no model is asked, but reproducers still run.
pub fn prove(
    run: &Run,
    dispatcher: Option<Dispatcher>,
    change: &Change,
    history: History,
    evidence: &Evidence,
    claims: Vec<Claim>,
) -> Result<Rulings> {
    let (mut rulings, mut upheld, mut doubted) = (Rulings::default(), Vec::new(), Vec::new());
    for tried in trials::try_all(run, dispatcher, change, history, claims)? {
        match ruling(&tried, change.targets, history.since) {
            Ruling::Close(reason) => rulings.close(tried.claim, reason),
            Ruling::AskVerifier if doubted.len() < MAX_VERIFICATIONS => doubted.push(tried.claim),
            Ruling::AskVerifier | Ruling::Uphold => upheld.push(tried.claim),
        }
    }
    let verifier = Verifier { dispatcher, change, history };
    for (refutation, claim) in verifier.refutations(&doubted)?.into_iter().zip(doubted) {
        match refutation {
            Some(reason) => {
                rulings.close(claim, &format!("A model checked it, and refutes it: {reason}"))
            }
            None => upheld.push(claim),
        }
    }

    let mut suggestions = Suggestions::new(run, change, evidence);
    let mut upheld = unite(upheld, |a, b| suggestions.tell_apart(a, b))?;
    verifier.rule_on_intent(&mut upheld)?;
    suggestions.try_all(&mut upheld)?;
    Ok(Rulings { upheld, ..rulings })
}

fn ruling(Tried { claim, outcome }: &Tried, targets: &[Finding], since: Option<&Since>) -> Ruling {
    match outcome {
        TrialOutcome::Refuted => Ruling::Close("Its reproducer passes."),
        TrialOutcome::Reproduced => Ruling::Uphold,
        // The coder was asked to make this very test pass, so nothing else can close the claim.
        _ if claim.is_among(targets) => Ruling::Uphold,
        _ if claim.state == ClaimState::CodeGone => Ruling::Close("Its code is gone."),
        _ if is_doubted(claim, since) => Ruling::AskVerifier,
        _ => Ruling::Uphold,
    }
}

/// Whether to ask the verifier. It is asked about a new claim that blocks on one critic's word, and
/// about an earlier claim that the author may have dealt with.
fn is_doubted(Claim { finding, state }: &Claim, since: Option<&Since>) -> bool {
    let touches = |diff: &Diff| finding.path.as_ref().is_none_or(|path| diff.file(path).is_some());
    finding.proof.is_none()
        && match (state, since.and_then(|since| since.unread.as_ref())) {
            (ClaimState::New, _) => finding.blocks() && finding.votes.len() < 2,
            (_, Some(unread)) => !unread.is_empty() && (finding.blocks() || touches(unread)),
            (_, None) => true,
        }
}

/// Makes one finding of the claims about each fault, worst first. An earlier claim keeps its id,
/// since it has a thread.
fn unite(
    mut claims: Vec<Claim>,
    mut tell_apart: impl FnMut(&Finding, &Finding) -> Result<bool>,
) -> Result<Vec<Finding>> {
    claims.sort_by_key(|claim| (claim.state == ClaimState::New, Reverse(claim.finding.severity)));
    let mut united: Vec<Claim> = Vec::new();
    'claims: for claim in claims {
        for kept in united.iter_mut().filter(|_| claim.state == ClaimState::New) {
            let said_together = kept.state == ClaimState::New;
            if duplicates::seem_one(&kept.finding, &claim.finding, said_together)
                && !tell_apart(&kept.finding, &claim.finding)?
            {
                duplicates::unite(&mut kept.finding, claim.finding);
                continue 'claims;
            }
        }
        united.push(claim);
    }
    united.sort_by_key(|claim| Reverse(claim.finding.severity));
    Ok(united.into_iter().map(|claim| claim.finding).collect())
}

impl Rulings {
    fn close(&mut self, claim: Claim, reason: &str) {
        let list = if claim.state == ClaimState::New { &mut self.refuted } else { &mut self.fixed };
        list.push(Closed { finding: claim.finding, reason: reason.to_owned() });
    }
}

#[cfg(test)]
mod tests {
    use super::{ClaimState::*, Ruling::*, TrialOutcome::*, *};
    use crate::domain::{
        finding::{Lens, Proof, Severity, Source},
        role::Critic,
        testing::sha,
    };

    fn opinion(severity: Severity) -> Finding {
        let finding = Finding::floor("correctness", Lens::Correctness, severity, "");
        Finding { source: Source::Critic, votes: vec![Critic::Correctness], ..finding }
    }

    fn tried(finding: Finding, state: ClaimState, outcome: TrialOutcome) -> Tried {
        Tried { claim: Claim { finding, state }, outcome }
    }

    #[test]
    fn a_reproducer_decides_where_it_can_and_the_verifier_gets_what_rests_on_one_opinion() {
        let high = || opinion(Severity::High);
        let proven = || Finding { proof: Some(Proof::Reproduced), ..high() };
        let cases = [
            (proven(), New, Reproduced, Uphold),
            (high(), New, Refuted, Close("Its reproducer passes.")),
            (high(), New, Inconclusive, AskVerifier),
            (opinion(Severity::Low), New, Inconclusive, Uphold),
            (Finding { votes: Critic::PANEL.to_vec(), ..high() }, New, Inconclusive, Uphold),
            (proven(), Open, Inconclusive, Uphold),
            (proven(), CodeGone, Reproduced, Uphold),
            (proven(), CodeGone, Inconclusive, Close("Its code is gone.")),
            (opinion(Severity::Low), Open, Inconclusive, AskVerifier),
        ];
        for (case, (finding, state, outcome, expected)) in cases.into_iter().enumerate() {
            assert_eq!(ruling(&tried(finding, state, outcome), &[], None), expected, "{case}");
        }
    }

    #[test]
    fn a_finding_that_the_coder_must_fix_is_not_closed_by_deleting_its_code() {
        let tried = tried(opinion(Severity::High), CodeGone, Inconclusive);
        assert_eq!(ruling(&tried, &[opinion(Severity::High)], None), Uphold);
    }

    #[test]
    fn unchanged_code_gets_no_verifier() {
        let since =
            Since { commit: sha('a'), diff: Diff::default(), unread: Some(Diff::default()) };
        let tried = tried(opinion(Severity::High), Open, Inconclusive);
        assert_eq!(ruling(&tried, &[], Some(&since)), Uphold);
    }

    #[test]
    fn a_new_claim_joins_an_earlier_one_and_two_earlier_ones_keep_their_threads() {
        let claim = |title: &str, state| {
            let finding = opinion(Severity::High).at("a.py", Some(2)).saying(title, "");
            Claim { finding, state }
        };
        let titles = |claims: [Claim; 2], differ| {
            let united = unite(claims.into(), |_, _| Ok(differ)).unwrap();
            Vec::from_iter(united.into_iter().map(|finding| finding.title))
        };
        assert_eq!(titles([claim("new", New), claim("old", Open)], false), ["old"]);
        assert_eq!(titles([claim("new", New), claim("old", Open)], true), ["old", "new"]);
        assert_eq!(titles([claim("one", Open), claim("two", Open)], false), ["one", "two"]);
    }
}
