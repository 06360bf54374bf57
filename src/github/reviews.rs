//! Reviews, and their comments on lines.

use std::ops::RangeInclusive;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    actor::Actor,
    call::Call,
    client::Client,
    error::{Grant, Result},
    ids::{Number, ReviewCommentId, ReviewId},
    wire::{or_default, or_none},
};
use crate::domain::id::Sha;

#[derive(Clone, Debug, Deserialize)]
pub struct Review {
    pub id: ReviewId,
    #[serde(default, deserialize_with = "or_default")]
    pub body: String,
    #[serde(rename = "user", default, deserialize_with = "or_none")]
    pub author: Option<Actor>,
    #[serde(default, deserialize_with = "or_none")]
    pub submitted_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "or_default")]
    pub state: ReviewState,
}

/// The API writes these in capitals, and events in lower case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ReviewState {
    #[serde(alias = "changes_requested")]
    ChangesRequested,
    #[serde(alias = "approved")]
    Approved,
    #[serde(alias = "dismissed")]
    Dismissed,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, Deserialize)]
pub struct ReviewComment {
    pub id: ReviewCommentId,
    #[serde(default, deserialize_with = "or_default")]
    pub body: String,
    #[serde(rename = "user", default, deserialize_with = "or_none")]
    pub author: Option<Actor>,
    /// The first comment of the thread, unless this is it.
    #[serde(rename = "in_reply_to_id")]
    pub in_reply_to: Option<ReviewCommentId>,
    #[serde(default, deserialize_with = "or_default")]
    pub path: String,
    /// `None` once the line has left the diff.
    pub line: Option<u32>,
    #[serde(default, deserialize_with = "or_none")]
    pub created_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "or_none")]
    pub updated_at: Option<Timestamp>,
    start_line: Option<u32>,
    original_line: Option<u32>,
    original_start_line: Option<u32>,
    side: Option<String>,
    /// It is `file` for a comment on a whole file, which may still name line 1.
    subject_type: Option<String>,
    /// The diff as it was, up to the comment's last line.
    diff_hunk: Option<String>,
}

impl ReviewComment {
    /// The comment that replies must name.
    pub fn thread_start(&self) -> ReviewCommentId {
        self.in_reply_to.unwrap_or(self.id)
    }

    /// The lines that it is on, or was on before they left the diff.
    pub fn lines(&self) -> Option<RangeInclusive<u32>> {
        let (first, last) = match self.line {
            _ if self.subject_type.as_deref() == Some("file") => return None,
            Some(last) => (self.start_line, last),
            None => (self.original_start_line, self.original_line?),
        };
        Some(first.unwrap_or(last).min(last)..=last)
    }

    pub fn is_on_deleted_lines(&self) -> bool {
        self.side.as_deref() == Some("LEFT")
    }

    /// The text of its side of the hunk.
    pub fn hunk_lines(&self) -> Vec<&str> {
        let sign = if self.is_on_deleted_lines() { '-' } else { '+' };
        let lines = self.diff_hunk.iter().flat_map(|hunk| hunk.lines());
        lines.filter_map(|line| line.strip_prefix([sign, ' '])).collect()
    }
}

/// A review that comments; the check run carries the verdict.
#[derive(Clone, Debug)]
pub struct NewReview {
    /// The commit that was reviewed. Without it GitHub would assume the newest.
    pub commit: Sha,
    /// Must not be empty.
    pub body: String,
    pub comments: Vec<NewReviewComment>,
}

/// All of its lines must lie in one hunk of GitHub's patch, or the whole review is `Unprocessable`.
#[derive(Clone, Debug)]
pub struct NewReviewComment {
    pub path: String,
    pub body: String,
    pub side: Side,
    /// The only line, or the last of a range.
    pub line: u32,
    pub start_line: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Side {
    /// A deleted line, numbered as in the base.
    Left,
    /// An added or unchanged line, numbered as in the head.
    Right,
}

impl NewReviewComment {
    fn to_json(&self) -> serde_json::Value {
        let mut comment =
            json!({"path": self.path, "body": self.body, "side": self.side, "line": self.line});
        // GitHub refuses a range of one line.
        if let Some(start) = self.start_line.filter(|start| *start < self.line) {
            comment["start_line"] = json!(start);
            comment["start_side"] = json!(self.side);
        }
        comment
    }
}

impl Client {
    /// Oldest first.
    pub fn reviews(&self, number: Number) -> Result<Vec<Review>> {
        let call = Call::get("list reviews", self.route(&format!("pulls/{number}/reviews")));
        self.session.list(call.needs(Grant::PullRequestsRead))
    }

    /// May fail as `MaybeLanded`: see [`super::exactly_once`].
    pub fn create_review(&self, number: Number, review: &NewReview) -> Result<Review> {
        let comments: Vec<_> = review.comments.iter().map(NewReviewComment::to_json).collect();
        let body = json!({"commit_id": review.commit, "event": "COMMENT", "body": review.body, "comments": comments});
        let call =
            Call::post("post the review", self.route(&format!("pulls/{number}/reviews")), body);
        self.session.fetch(&call.needs(Grant::PullRequestsWrite))
    }

    /// Oldest first, replies included.
    pub fn review_comments(&self, number: Number) -> Result<Vec<ReviewComment>> {
        let call =
            Call::get("list review comments", self.route(&format!("pulls/{number}/comments")));
        self.session.list(call.needs(Grant::PullRequestsRead))
    }

    /// Replies in the thread that `first` starts. May fail as `MaybeLanded`: see [`super::exactly_once`].
    pub fn reply(
        &self,
        number: Number,
        first: ReviewCommentId,
        body: &str,
    ) -> Result<ReviewComment> {
        let url = self.route(&format!("pulls/{number}/comments/{first}/replies"));
        let call = Call::post("reply in a thread", url, json!({"body": body}));
        self.session.fetch(&call.needs(Grant::PullRequestsWrite))
    }
}
