//! Our own comments on one pull request: reading their markers, and writing each exactly once.

use std::{cell::RefCell, sync::Arc};

use crate::{
    domain::{
        conversation::{
            marker::{
                Marker, ProgressMarker, Pushed, ReplyMarker, ThreadMarker, TriggerId, is_marked,
            },
            review_state::ReviewState,
        },
        id::{FindingId, Sha},
    },
    github::{
        Actor, Client, Comment, CommentId, ErrorKind, NewReview, NewReviewComment, Number, Result,
        ReviewComment, ReviewCommentId, exactly_once,
    },
    render::comment::{Body, Markdown},
};

/// Lists are read at most once, when first needed. Only what we wrote is kept.
pub(super) struct Conversation<'a> {
    client: &'a Client,
    number: Number,
    comments: Cache<Comment>,
    line_comments: Cache<ReviewComment>,
}

type Cache<T> = RefCell<Option<Arc<[T]>>>;

impl<'a> Conversation<'a> {
    pub fn new(client: &'a Client, number: Number) -> Self {
        Self { client, number, comments: Cache::default(), line_comments: Cache::default() }
    }

    /// Has the lists read again, where another job may have written meanwhile.
    pub fn refresh(&self) {
        self.comments.take();
        self.line_comments.take();
    }

    /// Our progress comments, oldest first.
    pub fn progress_markers(&self) -> Result<Vec<(CommentId, ProgressMarker)>> {
        let comments = self.comments()?;
        Ok(comments
            .iter()
            .filter_map(|comment| Some((comment.id, ProgressMarker::read(&comment.body)?)))
            .collect())
    }

    pub fn review_state(&self) -> Result<Option<ReviewState>> {
        Ok(self.summary()?.and_then(|summary| ReviewState::read(&summary.body)))
    }

    /// The commits that approvals have pushed, oldest first.
    pub fn pushes(&self) -> Result<Vec<Pushed>> {
        let comments = self.comments()?;
        let replies = comments.iter().filter_map(|comment| ReplyMarker::read(&comment.body));
        Ok(replies.filter_map(|reply| reply.pushed).collect())
    }

    /// Whether `cause` was answered in the conversation, or else in `thread`.
    pub fn has_answered(&self, cause: &TriggerId, thread: Option<ReviewCommentId>) -> Result<bool> {
        let answers = |body: &str| ReplyMarker::read(body).is_some_and(|reply| reply.to == *cause);
        if self.comments()?.iter().any(|comment| answers(&comment.body)) {
            return Ok(true);
        }
        Ok(thread.is_some() && self.line_comments()?.iter().any(|comment| answers(&comment.body)))
    }

    /// The markers of our reviews, as they are now.
    pub fn reviews<M: Marker>(&self) -> Result<Vec<M>> {
        Ok(self.read_reviews()?.iter().filter_map(|body| M::read(body)).collect())
    }

    /// The threads that we started, each with the findings that it is about.
    pub fn threads(&self) -> Result<Vec<(ReviewCommentId, Vec<FindingId>)>> {
        let comments = self.line_comments()?;
        let starts = comments.iter().filter(|comment| comment.in_reply_to.is_none());
        Ok(starts
            .filter_map(|first| Some((first.id, ThreadMarker::read(&first.body)?.findings)))
            .collect())
    }

    /// Answers `cause` in `thread`, or else in the conversation, unless it has its answer.
    pub fn answer(
        &self,
        cause: &TriggerId,
        thread: Option<ReviewCommentId>,
        text: Markdown,
    ) -> Result<()> {
        if self.has_answered(cause, thread)? {
            return Ok(());
        }
        let body = Body::new(&ReplyMarker { to: cause.clone(), pushed: None }, text);
        match thread.map(|first| self.reply(first, &body)) {
            // The thread's first comment was deleted, or a pending review is in the way.
            Some(Err(error))
                if matches!(error.kind, ErrorKind::NotFound | ErrorKind::Unprocessable) =>
            {
                self.post(&body)
            }
            Some(replied) => replied,
            None => self.post(&body),
        }
    }

    pub fn post(&self, body: &Body) -> Result<()> {
        self.put(None, body).map(drop)
    }

    /// Edits `comment`, or posts a new one if there is none or someone has deleted it meanwhile.
    pub fn put(&self, comment: Option<CommentId>, body: &Body) -> Result<CommentId> {
        if let Some(id) = comment {
            match self.client.edit_comment(id, body.as_str()) {
                Err(error) if error.kind == ErrorKind::NotFound => {}
                edited => return edited.map(|()| id),
            }
        }
        let posted = exactly_once(
            || self.client.create_comment(self.number, body.as_str()),
            || Ok(self.read_comments()?.into_iter().rfind(|posted| body.is(&posted.body))),
        );
        Ok(posted?.id)
    }

    pub fn post_review(
        &self,
        commit: &Sha,
        body: &Body,
        comments: Vec<NewReviewComment>,
    ) -> Result<()> {
        let review = NewReview { commit: commit.clone(), body: body.as_str().to_owned(), comments };
        exactly_once(
            || self.client.create_review(self.number, &review).map(drop),
            || Ok(self.read_reviews()?.iter().any(|posted| body.is(posted)).then_some(())),
        )
    }

    pub fn put_summary(&self, body: &Body) -> Result<()> {
        self.put(self.summary()?.map(|summary| summary.id), body).map(drop)
    }

    fn reply(&self, first: ReviewCommentId, body: &Body) -> Result<()> {
        exactly_once(
            || self.client.reply(self.number, first, body.as_str()).map(drop),
            || {
                Ok(self
                    .read_line_comments()?
                    .iter()
                    .any(|posted| body.is(&posted.body))
                    .then_some(()))
            },
        )
    }

    pub fn summary(&self) -> Result<Option<Comment>> {
        Ok(self.comments()?.iter().rfind(|comment| ReviewState::opens(&comment.body)).cloned())
    }

    fn comments(&self) -> Result<Arc<[Comment]>> {
        cached(&self.comments, || self.read_comments())
    }

    fn line_comments(&self) -> Result<Arc<[ReviewComment]>> {
        cached(&self.line_comments, || self.read_line_comments())
    }

    fn read_comments(&self) -> Result<Vec<Comment>> {
        self.ours(self.client.comments(self.number)?, |comment| (&comment.body, &comment.author))
    }

    fn read_line_comments(&self) -> Result<Vec<ReviewComment>> {
        let comments = self.client.review_comments(self.number)?;
        self.ours(comments, |comment| (&comment.body, &comment.author))
    }

    fn read_reviews(&self) -> Result<Vec<String>> {
        let reviews = self.client.reviews(self.number)?;
        let ours = self.ours(reviews, |review| (&review.body, &review.author))?;
        Ok(ours.into_iter().map(|review| review.body).collect())
    }

    /// Anyone can paste a marker, so the author decides. Asking who we are costs a call, so
    /// the marker is looked for first.
    fn ours<T>(&self, all: Vec<T>, parts: fn(&T) -> (&String, &Option<Actor>)) -> Result<Vec<T>> {
        let mut ours = Vec::new();
        for item in all {
            let (body, author) = parts(&item);
            if is_marked(body) && self.client.is_me(author.as_ref())? {
                ours.push(item);
            }
        }
        Ok(ours)
    }
}

fn cached<T>(cache: &Cache<T>, read: impl FnOnce() -> Result<Vec<T>>) -> Result<Arc<[T]>> {
    let list = cache.take().map_or_else(|| read().map(Arc::from), Ok)?;
    cache.replace(Some(Arc::clone(&list)));
    Ok(list)
}
