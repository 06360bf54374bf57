//! Who last edited each comment of a pull request's review threads, which only GraphQL tells.

use std::collections::HashMap;

use jiff::Timestamp;

use super::{
    actor::Actor,
    client::Client,
    error::Result,
    ids::{Number, ReviewCommentId},
};

const LIST: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes {
          id
          comments(first: 100) {
            nodes { fullDatabaseId databaseId lastEditedAt editor { __typename login } }
          }
        }
      }
    }
  }
}";

#[derive(Clone, Debug, Default)]
pub struct LastEdit {
    pub at: Option<Timestamp>,
    pub by: Option<Actor>,
}

impl Client {
    /// Covers the first hundred comments of each thread.
    pub fn last_edits(&self, number: Number) -> Result<HashMap<ReviewCommentId, LastEdit>> {
        let comments =
            self.thread_nodes(number, LIST)?.into_iter().flat_map(|it| it.into_comments());
        let edits = comments.filter_map(|comment| {
            Some((comment.id()?, LastEdit { at: comment.last_edited_at, by: comment.editor }))
        });
        Ok(edits.collect())
    }
}
