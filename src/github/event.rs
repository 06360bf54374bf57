//! The events that we act on, read from a webhook's body or a workflow's event file.

use serde::{
    Deserialize,
    de::{DeserializeOwned, Error as _, IgnoredAny},
};

use super::{
    actor::Actor,
    ci_event::CiEnded,
    comments::Comment,
    ids::{InstallationId, Number, RepoName},
    issues::Issue,
    merge_group::MergeGroup,
    reviews::{Review, ReviewComment},
    wire::{WithId, or_default, or_none},
};
use crate::domain::id::Sha;

/// Events arrive late and out of order, so one says what happened and the API says how things stand.
#[derive(Clone, Debug)]
pub struct Event {
    pub repo: RepoName,
    /// Absent in a workflow.
    pub installation: Option<InstallationId>,
    pub sender: Option<Actor>,
    pub kind: EventKind,
}

/// Comments and reviews are always new ones: edits are no events, since any writer can edit anyone's words.
#[derive(Clone, Debug)]
pub enum EventKind {
    PullRequest {
        action: PullAction,
        number: Number,
        head: Option<Sha>,
        /// The head that a push replaced.
        before: Option<Sha>,
    },
    /// On a pull request or an issue.
    Comment {
        issue: Issue,
        comment: Comment,
    },
    ReviewComment {
        number: Number,
        head: Option<Sha>,
        comment: ReviewComment,
    },
    Review {
        number: Number,
        head: Option<Sha>,
        review: Review,
    },
    /// The re-run button of a check run or its suite. A fork's suite names no pull request.
    Rerun {
        head: Sha,
        number: Option<Number>,
    },
    /// A merge queue waits for the checks of this commit.
    MergeGroup(MergeGroup),
    CiEnded(CiEnded),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PullAction {
    Opened,
    Reopened,
    Pushed,
    ReadyForReview,
    /// It now targets another branch.
    BaseChanged,
    Closed,
}

/// An event of a kind that we act on, without something that we need.
#[derive(Debug, thiserror::Error)]
#[error("the event's payload is unreadable: {0}")]
pub struct BadPayload(#[from] serde_json::Error);

impl Event {
    /// `name` is `X-GitHub-Event` or `GITHUB_EVENT_NAME`. `None` for events and actions that we have no use for.
    pub fn parse(name: &str, body: &[u8]) -> Result<Option<Self>, BadPayload> {
        Self::parse_in(None, name, body)
    }

    /// For a workflow, whose runner names the repository even where the payload does not.
    pub fn parse_in(
        repo: Option<RepoName>,
        name: &str,
        body: &[u8],
    ) -> Result<Option<Self>, BadPayload> {
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
        let action = read::<Header>(body)?.action.unwrap_or_default();
        let kind = match (name, action.as_str()) {
            ("pull_request" | "pull_request_target", action) => pull_request(action, body)?,
            ("issue_comment", "created") => {
                let OnIssue { issue, comment } = read(body)?;
                Some(EventKind::Comment { issue, comment })
            }
            ("pull_request_review_comment", "created") => {
                let OnLine { pull_request, comment } = read(body)?;
                Some(EventKind::ReviewComment {
                    number: pull_request.number,
                    head: pull_request.head(),
                    comment,
                })
            }
            ("pull_request_review", "submitted") => {
                let OnReview { pull_request, review } = read(body)?;
                Some(EventKind::Review {
                    number: pull_request.number,
                    head: pull_request.head(),
                    review,
                })
            }
            ("check_run", "rerequested") => Some(read::<OnCheckRun>(body)?.check_run.rerun()),
            ("check_suite", "rerequested") => Some(read::<OnCheckSuite>(body)?.check_suite.rerun()),
            ("check_run" | "check_suite" | "workflow_run", "completed") | ("status", _) => {
                CiEnded::read(name, &read(body)?).map(EventKind::CiEnded)
            }
            ("merge_group", "checks_requested") => {
                Some(EventKind::MergeGroup(read::<OnMergeGroup>(body)?.merge_group))
            }
            _ => None,
        };
        let Some(kind) = kind else {
            return Ok(None);
        };
        let Origin { repository, installation, sender } = read(body)?;
        let installation = installation.map(|installation| installation.id);
        let repo = repository.map(|named| named.full_name).or(repo);
        let repo = repo.ok_or_else(|| serde_json::Error::missing_field("repository.full_name"))?;
        Ok(Some(Self { repo, installation, sender, kind }))
    }

    /// The pull request or issue that it concerns.
    pub fn number(&self) -> Option<Number> {
        match &self.kind {
            EventKind::PullRequest { number, .. }
            | EventKind::ReviewComment { number, .. }
            | EventKind::Review { number, .. } => Some(*number),
            EventKind::Comment { issue, .. } => Some(issue.number),
            EventKind::Rerun { number, .. } => *number,
            EventKind::MergeGroup(group) => group.number(),
            EventKind::CiEnded(ended) => ended.number,
        }
    }
}

/// Reading the body once for each part keeps memory flat: what a part doesn't name is skipped, never built.
fn read<Part: DeserializeOwned>(body: &[u8]) -> serde_json::Result<Part> {
    serde_json::from_slice(body)
}

fn pull_request(action: &str, body: &[u8]) -> serde_json::Result<Option<EventKind>> {
    let action = match action {
        "opened" => PullAction::Opened,
        "reopened" => PullAction::Reopened,
        "synchronize" => PullAction::Pushed,
        "ready_for_review" => PullAction::ReadyForReview,
        "closed" => PullAction::Closed,
        "edited" if read::<OnEdit>(body)?.changes.base.is_some() => PullAction::BaseChanged,
        _ => return Ok(None),
    };
    let OnPull { pull_request: pull, before } = read(body)?;
    Ok(Some(EventKind::PullRequest { action, number: pull.number, head: pull.head(), before }))
}

#[derive(Deserialize)]
struct Header {
    #[serde(default, deserialize_with = "or_none")]
    action: Option<String>,
}

#[derive(Deserialize)]
struct Origin {
    #[serde(default, deserialize_with = "or_none")]
    repository: Option<RepoRef>,
    #[serde(default, deserialize_with = "or_none")]
    installation: Option<WithId<InstallationId>>,
    #[serde(default, deserialize_with = "or_none")]
    sender: Option<Actor>,
}

#[derive(Deserialize)]
struct RepoRef {
    full_name: RepoName,
}

#[derive(Deserialize)]
struct PullRef {
    number: Number,
    #[serde(default, deserialize_with = "or_none")]
    head: Option<CommitRef>,
}

impl PullRef {
    fn head(&self) -> Option<Sha> {
        Some(self.head.as_ref()?.sha.clone())
    }
}

#[derive(Deserialize)]
struct CommitRef {
    sha: Sha,
}

#[derive(Deserialize)]
struct OnPull {
    pull_request: PullRef,
    #[serde(default, deserialize_with = "or_none")]
    before: Option<Sha>,
}

#[derive(Deserialize)]
struct OnEdit {
    #[serde(default, deserialize_with = "or_default")]
    changes: Changes,
}

#[derive(Default, Deserialize)]
struct Changes {
    base: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct OnIssue {
    issue: Issue,
    comment: Comment,
}

#[derive(Deserialize)]
struct OnLine {
    pull_request: PullRef,
    comment: ReviewComment,
}

#[derive(Deserialize)]
struct OnReview {
    pull_request: PullRef,
    review: Review,
}

#[derive(Deserialize)]
struct OnMergeGroup {
    merge_group: MergeGroup,
}

#[derive(Deserialize)]
struct OnCheckRun {
    check_run: Check,
}

#[derive(Deserialize)]
struct OnCheckSuite {
    check_suite: Check,
}

#[derive(Deserialize)]
struct Check {
    head_sha: Sha,
    #[serde(default, deserialize_with = "or_default")]
    external_id: String,
    #[serde(default, deserialize_with = "or_default")]
    pull_requests: Vec<Option<PullRef>>,
}

impl Check {
    fn rerun(self) -> EventKind {
        EventKind::Rerun { number: self.number(), head: self.head_sha }
    }

    /// The external id of our check runs starts with their pull request's number.
    fn number(&self) -> Option<Number> {
        let digits = self.external_id.split(|c: char| !c.is_ascii_digit()).next()?;
        let listed = self.pull_requests.iter().flatten().next().map(|pull| pull.number);
        digits.parse().ok().map(Number).or(listed)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;

    fn parse(name: &str, mut payload: Value) -> Option<Event> {
        payload["repository"] = json!({"full_name": "acme/shop", "added_next_year": 1});
        Event::parse(name, payload.to_string().as_bytes()).unwrap()
    }

    #[test]
    fn unknown_events_and_actions_and_edits_are_ignored() {
        assert!(parse("ping", json!({"zen": "Keep it simple."})).is_none());
        assert!(parse("pull_request", json!({"action": "stacked"})).is_none());
        assert!(
            parse("pull_request", json!({"action": "edited", "changes": {"title": {}}})).is_none()
        );
        assert!(parse("issue_comment", json!({"action": "edited"})).is_none());
    }

    #[test]
    fn a_comment_needs_neither_author_nor_body() {
        let payload = json!({
            "action": "created",
            "sender": null,
            "issue": {"number": 7, "body": null, "pull_request": {}},
            "comment": {"id": 1, "user": null, "body": null},
        });
        let EventKind::Comment { issue, comment } = parse("issue_comment", payload).unwrap().kind
        else {
            panic!("not a comment");
        };
        assert!(issue.is_pull_request());
        assert_eq!((comment.author, comment.body.as_str()), (None, ""));
    }

    #[test]
    fn a_new_target_branch_is_an_event() {
        let payload =
            json!({"action": "edited", "changes": {"base": {}}, "pull_request": {"number": 7}});
        let kind = parse("pull_request", payload).unwrap().kind;
        assert!(matches!(kind, EventKind::PullRequest { action: PullAction::BaseChanged, .. }));
    }

    #[test]
    fn a_forks_rerun_finds_its_pull_request_in_the_external_id() {
        let check_run =
            json!({"head_sha": "a".repeat(40), "external_id": "7", "pull_requests": []});
        let event = parse("check_run", json!({"action": "rerequested", "check_run": check_run}));
        assert_eq!(event.unwrap().number(), Some(Number(7)));
    }

    proptest! {
        #![proptest_config(crate::domain::testing::seeded())]

        #[test]
        fn a_comments_text_survives_whatever_it_holds(body in "(?s).{0,200}") {
            let comment = json!({"id": 1, "body": body});
            let payload = json!({"action": "created", "issue": {"number": 7}, "comment": comment});
            let kind = parse("issue_comment", payload).unwrap().kind;
            let kept = matches!(kind, EventKind::Comment { comment, .. } if comment.body == body);
            prop_assert!(kept);
        }

        #[test]
        fn a_payload_that_was_cut_short_is_an_error(cut in any::<prop::sample::Index>()) {
            let whole = json!({
                "action": "opened",
                "pull_request": {"number": 7},
                "repository": {"full_name": "acme/shop"},
            });
            let whole = whole.to_string().into_bytes();
            prop_assert!(Event::parse("pull_request", &whole[..cut.index(whole.len())]).is_err());
        }
    }

    #[test]
    fn a_wanted_event_without_its_subject_is_an_error() {
        assert!(Event::parse("pull_request", br#"{"action":"opened"}"#).is_err());
        assert!(Event::parse("pull_request", b"not json").is_err());
    }
}
