//! The comments as a maintainer reads them, kept as snapshots.

use insta::assert_snapshot;

use super::{
    finding::Findings,
    proposal::{ProposalComment, UnpushedComment, Unwritable},
    summary::Summary,
    *,
};
use crate::domain::{
    conversation::{
        layout::Layout,
        marker::Pushed,
        placement::Commentable,
        refusal::Refusal,
        review_state::{ReviewConditions, ReviewState},
    },
    diff::Stats,
    evidence::{
        Terms,
        samples::{self, change, proven_fix},
    },
    finding::{Closed, Dismissal, Finding, Gap, Lens, Proof, Severity, Source},
    id::ProposalId,
    outline::Outline,
    proposal::Offer,
    receipt::{Confinement, Receipt, RunKind, SkipReason, Skipped},
    reproduction::{Reproducer, Shows, SuggestionOutcome, SuggestionTrial, Trial, TrialOutcome},
    spend::Spend,
    stage::Stage,
    testing::{self, sha},
    weave::{
        outcome::{NodeReport, State},
        plan::Node,
    },
};

const PATCH: &str = "\
--- a/shop/paging.py
+++ b/shop/paging.py
@@ -2 +2 @@
-    return page * size
+    return (page - 1) * size
";

fn links() -> Links {
    Links { name: "atlasbot".into(), url: "https://github.com/acme/shop".into() }
}

fn receipt(kind: RunKind) -> Receipt {
    let blank = testing::receipt(kind);
    Receipt {
        sandbox: Some(Confinement::Bubblewrap),
        models: vec!["kimi-k3".into()],
        spend: Spend { calls: 7, input_tokens: 46_000, output_tokens: 2_100, ..Spend::default() },
        finished: blank.started + jiff::SignedDuration::from_secs(131),
        ..blank
    }
}

fn claim(severity: Severity, line: u32, title: &str, body: &str) -> Finding {
    let finding = Finding::floor("correctness", Lens::Correctness, severity, title);
    Finding {
        source: Source::Critic,
        ..finding.at("shop/paging.py", Some(line)).saying(title, body)
    }
}

fn reproduced() -> Finding {
    let body = "Pages count from 1, so `offset(1)` must be 0. It is 10, and rows 1-10 never show.";
    Finding {
        proof: Some(Proof::Reproduced),
        suggestion: Some("    return (page - 1) * size".into()),
        reproducer: Some(Reproducer {
            path: "tests/test_first_page.py".into(),
            content: "def test_first_page():\n    assert offset(1) == 0\n".into(),
            ..Reproducer::default()
        }),
        shows: Some(Shows::Regression),
        suggestion_trial: Some(SuggestionTrial {
            outcome: SuggestionOutcome::Fixes,
            detail: None,
            commit: sha('b'),
        }),
        trial: Some(Trial {
            outcome: TrialOutcome::Reproduced,
            head: "fails: assert 10 == 0".into(),
            base: Some("passes".into()),
        }),
        ..claim(Severity::High, 2, "`offset` skips the first page", body)
    }
}

fn failing_test() -> Finding {
    let finding = Finding::floor("test-regressed", Lens::DoesItRun, Severity::High, "test_total");
    Finding {
        output: Some("E  assert 9 == 10".into()),
        ..finding.saying("`test_total` fails", "It passed before this change, and failed twice.")
    }
}

fn gate(receipt: &Receipt, verified: bool) -> Markdown {
    let proposal = Waiting { id: ProposalId::of(&sha('c')), verified };
    let offer = &Offer::Waiting(proposal);
    ProposalComment {
        links: &links(),
        receipt,
        offer,
        signing: &Default::default(),
        patch: PATCH,
        replays: None,
    }
    .text()
}

fn candidate() -> Receipt {
    Receipt {
        candidate: Some(sha('c')),
        request: "fix the off-by-one in pagination".parse().unwrap(),
        summary: Some("Subtracts one from the page before multiplying.".into()),
        stats: Stats { files: 1, added: 1, removed: 1 },
        passes: 1,
        evidence: proven_fix(),
        ..receipt(RunKind::Atlas)
    }
}

#[test]
fn summary_clean() {
    let left_out = vec!["the critics, since no model is set".into()];
    let receipt = Receipt { left_out, ..testing::receipt(RunKind::Review) };
    assert_snapshot!(Summary::of(&links(), &receipt).text());
}

#[test]
fn summary_incomplete_and_overruled() {
    let gaps = vec![Gap::new("the security critic gave no usable answer")];
    let unread = vec!["shop/paging.py".into()];
    let (links, receipt) = (links(), Receipt { gaps, unread, ..receipt(RunKind::Review) });
    let pushed = Pushed { commit: sha('b'), by: "writer".into(), unverified: true };
    let summary = Summary { pushed: Some(&pushed), ..Summary::of(&links, &receipt) };
    assert_eq!(
        summary.title(),
        "UNVERIFIED: the review is incomplete (approved with --unverified)"
    );
    assert_snapshot!(summary.text());
}

#[test]
fn summary_of_a_later_push() {
    let fixed = claim(Severity::High, 9, "A page size of 0 divides by zero", "");
    let dismissed = claim(Severity::Medium, 14, "The cursor is not validated", "");
    let first = Receipt { findings: vec![reproduced(), fixed.clone()], ..receipt(RunKind::Review) };
    let before = ReviewState::after(&first, None, ReviewConditions::default());
    let minor = claim(Severity::Low, 5, "`n` says little", "`page_count` would.");
    let receipt = Receipt {
        findings: vec![reproduced(), failing_test(), minor],
        fixed: vec![Closed { finding: fixed, reason: "its reproducer passes".into() }],
        dismissed: vec![Dismissal {
            finding: dismissed,
            by: "writer".into(),
            reason: "the caller checks it".into(),
        }],
        skipped: vec![Skipped { path: "uv.lock".into(), reason: SkipReason::LockFile }],
        ..first
    };
    assert_snapshot!(Summary { before: Some(&before), ..Summary::of(&links(), &receipt) }.text());
}

#[test]
fn review_with_a_comment_on_a_line() {
    let (links, receipt, found) =
        (links(), receipt(RunKind::Review), [reproduced(), failing_test()]);
    let diff = Commentable::from_patches([("shop/paging.py", PATCH)]);
    let layout = Layout::of(&found.each_ref(), &diff, 10);
    let findings = Findings { links: &links, receipt: &receipt };
    assert_snapshot!("review_body", review::body(findings, &layout));
    assert_snapshot!("review_line", review::line_comment(findings, &layout.inline[0]));
}

#[test]
fn gate_verified() {
    assert_snapshot!(gate(&candidate(), true));
}

#[test]
fn gate_unverified() {
    assert_snapshot!(gate(
        &Receipt {
            findings: vec![failing_test()],
            evidence: change("test_size test_total", "test_size test_total:fail"),
            ..candidate()
        },
        false
    ));
}

#[test]
fn handover() {
    let handover = UnpushedComment {
        id: &ProposalId::of(&sha('c')),
        why: &Unwritable::Fork,
        clone_url: "https://github.com/acme/shop.git",
        reference: "refs/atlasbot/proposals/7/cccccccccccc",
        patch: PATCH,
        is_merge: false,
        suggested: true,
    };
    assert_snapshot!(handover.text());
}

fn node(id: &str, deps: &[&str], state: State) -> NodeReport {
    let (intent, scope) = (format!("Write the {id} part"), vec![format!("shop/{id}")]);
    let deps = deps.iter().map(ToString::to_string).collect();
    let node = Node { id: id.into(), intent, scope, criteria: vec![0], deps };
    NodeReport { state, ..NodeReport::waiting(&node) }
}

#[test]
fn progress_of_a_weave() {
    let nodes = vec![
        node("rows", &[], State::Verified),
        node("csv", &["rows"], State::Running),
        node("x\"] --> y; click n0 <img src=x> `", &["rows", "csv"], State::Waiting),
    ];
    let view = progress::ProgressView { phase: progress::Phase::In(Stage::Schedule), nodes };
    assert_snapshot!(view.text(&links(), Some(7)));
}

#[test]
fn plan() {
    let nodes = [node("rows", &[], State::Waiting), node("csv", &["rows"], State::Waiting)];
    let nodes = nodes.map(|report| report.node).into();
    let outline = Outline { commands: vec!["pytest".into()], files: Vec::new(), nodes };
    let request = "add export success: writes CSV; keeps the order".parse().unwrap();
    assert_snapshot!(progress::plan(&links(), &ProposalId::of(&sha('c')), &request, &outline));
}

#[test]
fn help() {
    assert_snapshot!(reply::help(&links()));
}

#[test]
fn refusals() {
    let id = ProposalId::of(&sha('c'));
    let refusals = [
        Refusal::NotAWriter,
        Refusal::UnseenCode,
        Refusal::NearMiss("revise"),
        Refusal::NothingAsked,
        Refusal::NameTheProposal(Waiting { id: id.clone(), verified: true }),
        Refusal::Unverified(id.clone()),
        Refusal::Conflict { id, paths: vec!["shop/paging.py".into()] },
        Refusal::WhichFinding {
            command: "dismiss",
            open: vec![(reproduced().id, reproduced().title)],
        },
        Refusal::FailingTest,
    ];
    assert_snapshot!(Markdown::blocks(
        refusals.iter().map(|refusal| reply::refusal(&links(), refusal))
    ));
}

#[test]
fn an_oversized_summary_is_cut_with_its_marker_intact() {
    let long =
        |line| claim(Severity::High, line, &format!("Fault {line}"), &"Wrong.\n\n".repeat(900));
    let receipt = Receipt { findings: (1..30).map(long).collect(), ..receipt(RunKind::Review) };
    let review_state = ReviewState::after(&receipt, None, ReviewConditions::default());
    let (links, unsaid) = (links(), receipt.findings.iter().collect::<Vec<_>>());
    let body = Body::new(
        &review_state,
        Summary { unsaid: &unsaid, ..Summary::of(&links, &receipt) }.text(),
    );
    assert!((60_000..=65_536).contains(&body.as_str().len()));
    assert_eq!(ReviewState::read(body.as_str()), Some(review_state));
}

#[test]
fn a_changed_expectation_is_shown_with_the_command_that_accepts_it() {
    let edits = serde_json::json!({ "removed_names": [], "edits": [{
        "path": samples::FILE, "line": 4, "name": "test_a", "tests": [samples::id("a")],
        "follows_source": false, "drops_an_import": false, "uses_changed_signature": false,
        "new_constants": [], "differences": [{
            "kind": "expectation", "was": "f() == 'a|b'", "now": "f() == '@all'", "dropped": [],
            "gained": [], "gone": [], "only_gains": false, "replaces_a_value": true,
        }],
    }] });
    let mut receipt = Receipt { summary: Some("It must change.".into()), ..candidate() };
    receipt.evidence.test_edits = serde_json::from_value(edits).unwrap();
    receipt.evidence.old_tests = samples::run("a:fail");
    receipt.findings = receipt.evidence.judge(Terms::of(&receipt)).findings;

    let (comment, review) = (gate(&receipt, false), Summary::of(&links(), &receipt).text());
    assert_snapshot!("gate_changed_expectation", comment);
    assert!(
        review.as_str().contains("| Test | Was | Now |") && !review.as_str().contains("revise")
    );
}
