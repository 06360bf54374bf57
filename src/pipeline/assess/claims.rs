//! Turns what the critics report now, and what they reported before, into one list of claims.

use std::collections::HashSet;

use anyhow::Result;

use super::history::History;
use crate::{
    agent::RawFinding,
    domain::{
        change::Change,
        critique::{anchor::Code, merge},
        diff::FileDiff,
        finding::{Dismissal, Finding, Source},
        reproduction::Reproducer,
        role::Critic,
        scope,
    },
    git::Repo,
    languages::syntax,
};

/// A critic's finding that has yet to be upheld or closed.
pub struct Claim {
    pub finding: Finding,
    pub state: ClaimState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClaimState {
    /// It is reported for the first time.
    New,
    /// It was open before, and its code is still there.
    Open,
    /// It was open before, but its code is gone.
    CodeGone,
}

impl Claim {
    /// The finding, if it was open before and its code is still there.
    pub fn still_open(&self) -> Option<&Finding> {
        (self.state == ClaimState::Open).then_some(&self.finding)
    }

    /// Whether it is one of these earlier findings.
    pub fn is_among(&self, earlier: &[Finding]) -> bool {
        self.state != ClaimState::New && earlier.iter().any(|it| it.id == self.finding.id)
    }

    /// Whether `repeat` can be added without losing a reproducer that may prove something.
    fn has_room_for(&self, repeat: &Finding) -> bool {
        self.finding.proof.is_none() || !merge::have_different_tests(&self.finding, repeat)
    }

    /// Adds a new report of the same problem. The claim keeps its id and its words, but takes the
    /// new place if its code was edited.
    fn absorb(&mut self, repeat: Finding) {
        let finding = &mut self.finding;
        if self.state == ClaimState::CodeGone {
            (finding.side, finding.line, finding.end_line) =
                (repeat.side, repeat.line, repeat.end_line);
            finding.quote.clone_from(&repeat.quote);
            self.state = ClaimState::Open;
        }
        merge::absorb(finding, repeat);
    }
}

/// Moves the critics' earlier findings to their lines in this commit. Returns the open ones as
/// claims, and the dismissals whose code is unchanged.
pub fn carry_over(
    repo: &Repo,
    change: &Change,
    history: History,
) -> Result<(Vec<Claim>, Vec<Dismissal>)> {
    let mut dismissed = Vec::new();
    for dismissal in history.dismissed.iter().filter(|it| it.finding.source == Source::Critic) {
        let claim = follow(repo, change, history, &dismissal.finding)?;
        if claim.state == ClaimState::Open {
            dismissed.push(Dismissal { finding: claim.finding, ..dismissal.clone() });
        }
    }
    let open = history.open.iter().filter(|open| {
        open.source == Source::Critic && history.dismissed.iter().all(|it| it.finding.id != open.id)
    });
    let claims = open.map(|finding| follow(repo, change, history, finding));
    Ok((claims.collect::<Result<_>>()?, dismissed))
}

/// Pins the critics' reports to real lines. Also returns how many were dropped because they are
/// about files that do not exist.
pub fn locate_all(
    repo: &Repo,
    change: &Change,
    reports: Vec<(Critic, RawFinding)>,
) -> Result<(Vec<Finding>, usize)> {
    let (count, mut located) = (reports.len(), Vec::new());
    for (critic, raw) in reports {
        located.extend(locate(repo, change, as_finding(critic, raw))?);
    }
    let dropped = count - located.len();
    Ok((located, dropped))
}

/// Adds the `reported` findings to the earlier claims. A report that repeats another report or an
/// earlier claim is merged into it, and one that repeats a dismissed finding is dropped.
pub fn combine(
    mut claims: Vec<Claim>,
    reported: Vec<Finding>,
    dismissed: &[Dismissal],
) -> Vec<Claim> {
    let reported = merge::merge(reported);
    let dismissed = dismissed.iter().map(|dismissal| &dismissal.finding);
    let dismissed = dismissed.filter(|finding| finding.source == Source::Critic);
    let dismissed = Vec::from_iter(dismissed.flat_map(each_report));
    let known: Vec<_> = claims.iter().map(|claim| &claim.finding).chain(&dismissed).collect();
    let mut ids: HashSet<_> = known.iter().map(|finding| finding.id.clone()).collect();
    let (repeats, earlier_claims) = (merge::recognise(&reported, &known), claims.len());

    for (finding, repeat) in reported.into_iter().zip(repeats) {
        match repeat {
            Some(dismissed) if dismissed >= earlier_claims => {}
            Some(index) if claims[index].has_room_for(&finding) => claims[index].absorb(finding),
            _ => {
                let id = merge::identify(&finding, &mut ids);
                claims.push(Claim { finding: Finding { id, ..finding }, state: ClaimState::New });
            }
        }
    }
    claims
}

/// The finding under each of the titles with which it was reported.
fn each_report(finding: &Finding) -> impl Iterator<Item = Finding> {
    let titles = [&finding.title].into_iter().chain(finding.duplicates.iter().map(|it| &it.title));
    titles.map(|title| Finding { title: title.clone(), ..finding.clone() })
}

/// Finds an earlier finding's place in this commit.
fn follow(repo: &Repo, change: &Change, history: History, earlier: &Finding) -> Result<Claim> {
    let mut finding = earlier.clone();
    let Some(old_path) = earlier.path.as_deref() else {
        return Ok(Claim { finding, state: ClaimState::Open });
    };
    let is_its_file = |file: &&FileDiff| file.old_path() == Some(old_path);
    let edits = history.since.and_then(|since| since.diff.files.iter().find(is_its_file));
    let path = edits.map_or(old_path, |file| &file.path);
    finding.path = Some(path.to_owned());

    let (text, file) = (repo.read_text(change.head, path)?, change.diff.file(path));
    let exists = (text.is_some() || file.is_some())
        && Code::new(&text.unwrap_or_default(), file).follow(&mut finding, edits);
    Ok(Claim { finding, state: if exists { ClaimState::Open } else { ClaimState::CodeGone } })
}

fn locate(repo: &Repo, change: &Change, finding: Finding) -> Result<Option<Finding>> {
    let Some(given) = &finding.path else {
        return Ok(Some(Finding { line: None, end_line: None, suggestion: None, ..finding }));
    };
    for path in spellings(given) {
        let (text, file) = (repo.read_text(change.head, &path)?, change.diff.file(&path));
        if text.is_none() && file.is_none() {
            continue;
        }
        let text = text.unwrap_or_default();
        let code = Code::new(&text, file);
        let mut finding = code.pin(Finding { path: Some(path.clone()), ..finding });
        let breaks_syntax = |edited: String| syntax::parses(&path, &edited) == Some(false);
        if code.with_suggestion(&finding).is_some_and(breaks_syntax) {
            finding.suggestion = None;
        }
        return Ok(Some(finding));
    }
    Ok(None)
}

fn as_finding(critic: Critic, raw: RawFinding) -> Finding {
    let finding = Finding::floor(&critic.to_string(), critic.lens(), raw.severity, &raw.title);
    Finding {
        path: raw.path.filter(|path| !path.trim().is_empty()),
        line: raw.line,
        end_line: raw.end_line,
        source: Source::Critic,
        quote: raw.quote,
        suggestion: raw.suggestion,
        reproducer: raw.reproducer.map(|test| Reproducer { author: Some(critic), ..test }),
        votes: vec![critic],
        ..finding.saying(raw.title, raw.body)
    }
}

/// The paths that a model may mean, since it copies `b/` from diffs and full paths from its shell.
fn spellings(given: &str) -> Vec<String> {
    let shortened = [
        given.strip_prefix("a/").or(given.strip_prefix("b/")),
        given.split_once("/tree/").filter(|_| given.starts_with('/')).map(|(_, inside)| inside),
    ];
    let tidied = shortened.into_iter().flatten().chain([given]);
    let tidied = tidied.filter_map(|path| scope::normalise(path).ok());
    std::iter::once(given.to_owned()).chain(tidied).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        domain::{
            change::Subject,
            finding::{Lens, Severity},
            request::Request,
        },
        git::testing::Scratch,
    };

    fn reported(title: &str, line: u32) -> Finding {
        let finding = Finding::floor("correctness", Lens::Correctness, Severity::High, title);
        let finding = finding.at("a.py", Some(line)).saying(title, "");
        Finding { source: Source::Critic, quote: Some(format!("{title}()")), ..finding }
    }

    fn dismissal(finding: Finding) -> Dismissal {
        Dismissal { finding, by: "writer".into(), reason: String::new() }
    }

    fn described(claims: &[Claim]) -> Vec<(&str, ClaimState)> {
        claims.iter().map(|claim| (claim.finding.title.as_str(), claim.state)).collect()
    }

    #[test]
    fn earlier_findings_follow_their_code_and_a_dismissal_ends_with_its_code() {
        let scratch = Scratch::new();
        let base = &scratch.commit(&[("README.md", "")]);
        let head = &scratch.commit(&[("a.py", "\n\nkept()\nallowed()\n")]);
        let (diff, request) = (&scratch.repo.diff(base, head).unwrap(), &Request::default());
        let change =
            Change { subject: Subject::PullRequest, base, head, diff, request, targets: &[] };
        let history = History {
            open: &[reported("kept", 1), reported("allowed", 2), reported("deleted", 3)],
            dismissed: &[reported("allowed", 2), reported("edited", 4)].map(dismissal),
            ..History::default()
        };

        let (claims, dismissed) = carry_over(&scratch.repo, &change, history).unwrap();
        assert_eq!(
            described(&claims),
            [("kept", ClaimState::Open), ("deleted", ClaimState::CodeGone)]
        );
        assert_eq!(claims[0].finding.line, Some(3));
        assert_eq!(dismissed, [dismissal(reported("allowed", 4))]);
    }

    #[test]
    fn a_repeat_reopens_an_earlier_claim_but_not_a_dismissed_finding() {
        let earlier = Claim { finding: reported("overflow", 1), state: ClaimState::CodeGone };
        let reports = vec![reported("overflow", 2), reported("leak", 20), reported("race", 40)];
        let claims = combine(vec![earlier], reports, &[dismissal(reported("leak", 20))]);
        assert_eq!(described(&claims), [("overflow", ClaimState::Open), ("race", ClaimState::New)]);
        assert_eq!(claims[0].finding.line, Some(2));
    }
}
