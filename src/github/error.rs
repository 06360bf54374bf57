//! Why a call failed, in terms that tell the caller what to do next.

use std::{fmt, time::Duration};

use crate::domain::text::one_line;

pub type Result<T> = std::result::Result<T, Error>;

/// GitHub's words for a setting that is off in new repositories, and that no permission overrides.
const ACTIONS_MAY_NOT_OPEN: &str = "not permitted to create or approve pull requests";

/// A failed call. It prints as one line with the cause and, where we know it, the fix; never a token.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Error {
    pub kind: ErrorKind,
    /// What we were doing, to follow "could not".
    action: &'static str,
    /// GitHub's own words, or the network's.
    detail: String,
    needs: Option<Grant>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// 401: the token or the App's key is wrong.
    Unauthorized,
    /// 403 that is no rate limit: a missing permission, a locked conversation, a policy.
    Forbidden,
    /// 404 or 410. GitHub also says this of private things that the token may not see.
    NotFound,
    /// GitHub understood the request and refused its content, such as an anchor outside the diff.
    Unprocessable,
    /// A write got no clear answer. Look for it before repeating it: see [`super::exactly_once`].
    MaybeLanded,
    /// GitHub or the network stayed down through every retry.
    Unavailable,
    /// The limit lifts later than we are willing to wait.
    RateLimited { wait: Duration },
    /// An answer that we cannot use.
    Unexpected,
}

/// A permission of a token, spelled as in a workflow's `permissions:` block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grant {
    ActionsRead,
    ChecksRead,
    ChecksWrite,
    ContentsWrite,
    IssuesRead,
    IssuesWrite,
    /// Commenting takes one permission on pull requests and another on issues.
    CommentsWrite,
    PullRequestsRead,
    PullRequestsWrite,
    StatusesRead,
    StatusesWrite,
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ActionsRead => "`actions: read`",
            Self::ChecksRead => "`checks: read`",
            Self::ChecksWrite => "`checks: write`",
            Self::ContentsWrite => "`contents: write`",
            Self::IssuesRead => "`issues: read`",
            Self::IssuesWrite => "`issues: write`",
            Self::CommentsWrite => "`pull-requests: write` (on an issue, `issues: write`)",
            Self::PullRequestsRead => "`pull-requests: read`",
            Self::PullRequestsWrite => "`pull-requests: write`",
            Self::StatusesRead => "`statuses: read`",
            Self::StatusesWrite => "`statuses: write`",
        })
    }
}

impl Error {
    pub(super) fn new(kind: ErrorKind, action: &'static str, detail: impl fmt::Display) -> Self {
        const MAX_DETAIL_CHARS: usize = 400;
        let detail = one_line(&detail.to_string()).chars().take(MAX_DETAIL_CHARS).collect();
        Self { kind, action, detail, needs: None }
    }

    pub(super) fn needing(self, needs: Option<Grant>) -> Self {
        Self { needs, ..self }
    }

    /// Whether the same work may succeed later with nothing changed.
    pub fn is_transient(&self) -> bool {
        matches!(
            self.kind,
            ErrorKind::MaybeLanded | ErrorKind::Unavailable | ErrorKind::RateLimited { .. }
        )
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "could not {} on GitHub: {}", self.action, self.detail.trim_end_matches('.'))?;
        match (self.kind, self.needs) {
            _ if self.detail.contains(ACTIONS_MAY_NOT_OPEN) => f.write_str(
                "; for next time, turn on “Allow GitHub Actions to create and approve pull \
                 requests” under Settings, Actions, General",
            ),
            (ErrorKind::Forbidden, Some(grant)) => write!(f, "; give the token {grant}"),
            (ErrorKind::Unauthorized, _) => {
                f.write_str("; check the token, or the App's id and key")
            }
            (ErrorKind::RateLimited { wait }, _) => {
                write!(f, "; try again in {} s", wait.as_secs())
            }
            _ => Ok(()),
        }
    }
}
