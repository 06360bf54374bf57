//! Comments in the conversation of a pull request or an issue, and reactions.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::{
    actor::Actor,
    call::{Call, Effect},
    client::Client,
    error::{Grant, Result},
    ids::{CommentId, Number, ReviewCommentId},
    wire::{or_default, or_none},
};

#[derive(Clone, Debug, Deserialize)]
pub struct Comment {
    pub id: CommentId,
    /// Any writer can edit anyone's comment, ours included.
    #[serde(default, deserialize_with = "or_default")]
    pub body: String,
    #[serde(rename = "user", default, deserialize_with = "or_none")]
    pub author: Option<Actor>,
    /// By GitHub's clock, in whole seconds.
    #[serde(default, deserialize_with = "or_none")]
    pub created_at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReactionTarget {
    Comment(CommentId),
    ReviewComment(ReviewCommentId),
}

impl Client {
    /// Oldest first.
    pub fn comments(&self, number: Number) -> Result<Vec<Comment>> {
        let call = Call::get("list comments", self.route(&format!("issues/{number}/comments")));
        self.session.list(call.needs(Grant::PullRequestsRead))
    }

    /// May fail as `MaybeLanded`: see [`super::exactly_once`].
    pub fn create_comment(&self, number: Number, body: &str) -> Result<Comment> {
        let url = self.route(&format!("issues/{number}/comments"));
        let call = Call::post("post a comment", url, json!({"body": body}));
        let comment: Comment = self.session.fetch(&call.needs(Grant::CommentsWrite))?;
        self.wrote_as(comment.author.as_ref());
        Ok(comment)
    }

    pub fn edit_comment(&self, id: CommentId, body: &str) -> Result<()> {
        let url = self.route(&format!("issues/comments/{id}"));
        let call = Call::patch("edit a comment", url, json!({"body": body}));
        self.session.send(&call.needs(Grant::CommentsWrite)).map(drop)
    }

    /// Shows with 👀 that a comment was seen.
    pub fn react(&self, target: ReactionTarget) -> Result<()> {
        let url = self.route(&match target {
            ReactionTarget::Comment(id) => format!("issues/comments/{id}/reactions"),
            ReactionTarget::ReviewComment(id) => format!("pulls/comments/{id}/reactions"),
        });
        let call = Call::post("react to a comment", url, json!({"content": "eyes"}));
        self.session.send(&call.effect(Effect::Sets).needs(Grant::CommentsWrite)).map(drop)
    }
}
