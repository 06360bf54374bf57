//! Review threads, which only GraphQL can list or resolve.

use jiff::Timestamp;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use super::{
    actor::Actor,
    call::Effect,
    client::Client,
    error::{Error, ErrorKind, Grant, Result},
    graphql,
    ids::{Number, ReviewCommentId, ThreadId},
    retry::MAX_PAGES,
    wire::or_none,
};

const LIST: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { id isResolved comments(first: 1) { nodes { fullDatabaseId databaseId } } }
      }
    }
  }
}";

const RESOLVE: &str = "mutation($threadId: ID!) {
  resolveReviewThread(input: {threadId: $threadId}) { thread { id } }
}";

#[derive(Clone, Debug)]
pub struct Thread {
    pub id: ThreadId,
    /// Ties the thread to what REST lists.
    pub first_comment: ReviewCommentId,
    pub resolved: bool,
}

#[derive(Deserialize)]
struct Data {
    repository: RepositoryNode,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RepositoryNode {
    pull_request: PullNode,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PullNode {
    review_threads: Connection<ThreadNode>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Connection<Node> {
    nodes: Vec<Option<Node>>,
    #[serde(default)]
    page_info: PageInfo,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ThreadNode {
    id: ThreadId,
    #[serde(default)]
    is_resolved: bool,
    comments: Connection<CommentNode>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CommentNode {
    /// Digits, since GraphQL's own integers have 32 bits. It replaces `databaseId`.
    full_database_id: Option<String>,
    database_id: Option<ReviewCommentId>,
    #[serde(default, deserialize_with = "or_none")]
    pub last_edited_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "or_none")]
    pub editor: Option<Actor>,
}

impl CommentNode {
    pub fn id(&self) -> Option<ReviewCommentId> {
        let full_id = self.full_database_id.as_ref().and_then(|id| id.parse().ok());
        full_id.map(ReviewCommentId).or(self.database_id)
    }
}

impl ThreadNode {
    pub fn into_comments(self) -> impl Iterator<Item = CommentNode> {
        self.comments.nodes.into_iter().flatten()
    }

    fn into_thread(self) -> Option<Thread> {
        let first_comment = self.comments.nodes.into_iter().next()??.id()?;
        Some(Thread { id: self.id, first_comment, resolved: self.is_resolved })
    }
}

impl Client {
    pub fn threads(&self, number: Number) -> Result<Vec<Thread>> {
        Ok(self
            .thread_nodes(number, LIST)?
            .into_iter()
            .filter_map(ThreadNode::into_thread)
            .collect())
    }

    /// The threads on all pages of `query`.
    pub(super) fn thread_nodes(&self, number: Number, query: &str) -> Result<Vec<ThreadNode>> {
        const ACTION: &str = "list review threads";
        let (owner, name) = (self.repo().owner(), self.repo().name());
        let mut threads = Vec::new();
        let mut after = None;
        for _ in 0..MAX_PAGES {
            let variables = json!({"owner": owner, "name": name, "number": number, "after": after});
            let call = graphql::query(&self.session, ACTION, query, variables)
                .needs(Grant::PullRequestsRead);
            let page = graphql::fetch::<Data>(&self.session, &call)?
                .repository
                .pull_request
                .review_threads;
            threads.extend(page.nodes.into_iter().flatten());
            if !page.page_info.has_next_page {
                return Ok(threads);
            }
            after = page.page_info.end_cursor;
        }
        Err(Error::new(ErrorKind::Unexpected, ACTION, "its pages never end"))
    }

    /// `Forbidden` for many tokens, since it takes `contents: write`; a reply can stand in.
    pub fn resolve_thread(&self, id: &ThreadId) -> Result<()> {
        let call =
            graphql::query(&self.session, "resolve a thread", RESOLVE, json!({"threadId": id}));
        graphql::fetch::<IgnoredAny>(
            &self.session,
            &call.effect(Effect::Sets).needs(Grant::ContentsWrite),
        )
        .map(drop)
    }
}
