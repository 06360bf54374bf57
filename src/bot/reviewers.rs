//! Reads what a pull request's reviewers wrote, and finds out whose words they are.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;

use super::job::Job;
use crate::{
    domain::{
        conversation::{address::Names, marker::is_marked},
        repair::comments::{AuthorKind, Comment, LeftOut, Place, Thread, choose},
    },
    gate::Flow,
    github::{self, Actor, LastEdit, Review, ReviewComment, ReviewCommentId, ReviewState},
};

/// The most lines of code that go along with a thread.
const MAX_LINES: usize = 200;

pub(super) struct Reviewers<'a> {
    job: &'a Job<'a>,
    names: Names,
    /// Each person's permission is looked up once.
    writers: HashMap<String, bool>,
}

impl<'a> Reviewers<'a> {
    pub fn of(job: &'a Job<'a>) -> Self {
        let names = Names::new(&job.links.name, job.context.client.app_slug().ok().flatten());
        Self { job, names, writers: HashMap::new() }
    }

    /// The thread that `only` starts, or else each unresolved one, oldest first.
    pub fn threads(&mut self, only: Option<ReviewCommentId>) -> Flow<Vec<Result<Thread, LeftOut>>> {
        let (context, number) = (self.job.context, self.job.topic.number);
        let mut threads = BTreeMap::<_, Vec<_>>::new();
        for comment in context.client.review_comments(number)? {
            threads.entry(comment.thread_start()).or_default().push(comment);
        }
        threads.retain(|first, _| only.is_none_or(|only| only == *first));
        if only.is_none() && !threads.is_empty() {
            let resolved = context.client.threads(number)?.into_iter().filter(|it| it.resolved);
            let resolved: HashSet<_> = resolved.map(|thread| thread.first_comment).collect();
            threads.retain(|_, comments| !comments.iter().any(|it| resolved.contains(&it.id)));
        }
        if threads.is_empty() {
            return Ok(Vec::new());
        }
        // The list has the times of edits too, so a server that cannot name editors is no obstacle.
        let edits = context.attempt.unless_worth_retrying(context.client.last_edits(number))?;
        let edits = edits.unwrap_or_default();

        let mut chosen = Vec::new();
        for thread in threads.values() {
            let heard = thread.iter().map(|it| self.heard(it, edits.get(&it.id)));
            let heard = heard.collect::<github::Result<Vec<_>>>()?;
            chosen.push(choose(&heard, Some(self.place_of(&thread[0])?), &self.names));
        }
        Ok(chosen)
    }

    /// The reviews in which writers request changes, unless they have approved or been dismissed since.
    pub fn change_requests(&mut self) -> github::Result<Vec<Thread>> {
        let mut standing = BTreeMap::<_, Vec<Review>>::new();
        for review in self.job.context.client.reviews(self.job.topic.number)? {
            let reviewer = login(review.author.as_ref()).to_lowercase();
            match review.state {
                ReviewState::ChangesRequested => standing.entry(reviewer).or_default().push(review),
                ReviewState::Approved | ReviewState::Dismissed => _ = standing.remove(&reviewer),
                ReviewState::Other => {}
            }
        }
        let mut requests = Vec::new();
        for Review { id, body, author, submitted_at, .. } in standing.into_values().flatten() {
            let (by, author_kind) =
                (login(author.as_ref()), self.author_kind(author.as_ref(), &body)?);
            let body = self.job.context.engine.scrub(&body);
            let said =
                Comment { id: id.0, by, author_kind, body, written: submitted_at, edited: None };
            requests.extend(choose(&[said], None, &self.names).ok());
        }
        Ok(requests)
    }

    fn heard(
        &mut self,
        comment: &ReviewComment,
        edit: Option<&LastEdit>,
    ) -> github::Result<Comment> {
        let LastEdit { at, by: editor } = edit.cloned().unwrap_or_default();
        let mut author_kind = self.author_kind(comment.author.as_ref(), &comment.body)?;
        if author_kind == AuthorKind::Writer
            && editor.is_some()
            && !self.is_writer(editor.as_ref())?
        {
            author_kind = AuthorKind::Other;
        }
        let updated = comment.updated_at.filter(|_| comment.updated_at != comment.created_at);
        Ok(Comment {
            id: comment.id.0,
            by: login(comment.author.as_ref()),
            author_kind,
            body: self.job.context.engine.scrub(&comment.body),
            written: comment.created_at,
            edited: at.max(updated),
        })
    }

    /// Whoever pastes one of our markers only silences that comment.
    fn author_kind(&mut self, author: Option<&Actor>, body: &str) -> github::Result<AuthorKind> {
        if is_marked(body) {
            return Ok(AuthorKind::Ours);
        }
        Ok(if self.is_writer(author)? { AuthorKind::Writer } else { AuthorKind::Other })
    }

    fn is_writer(&mut self, author: Option<&Actor>) -> github::Result<bool> {
        let Some(person) = author.filter(|author| !author.is_bot()) else { return Ok(false) };
        if let Some(known) = self.writers.get(person.name()) {
            return Ok(*known);
        }
        let can_write = self.job.context.client.can_write(person)?;
        self.writers.insert(person.name().to_owned(), can_write);
        Ok(can_write)
    }

    /// Lines that the head no longer has are taken from the end of the comment's hunk.
    fn place_of(&self, first: &ReviewComment) -> Result<Place> {
        let (path, Job { repo, head, context, .. }) = (first.path.clone(), self.job);
        let Some(lines) = first.lines() else {
            return Ok(Place { path, line: None, code: Vec::new(), is_outdated: false });
        };
        let (line, count) = (*lines.start(), lines.count().min(MAX_LINES));
        let is_outdated = first.line.is_none() || first.is_on_deleted_lines();
        let owned = |line: &str| context.engine.scrub(line);
        let code = if is_outdated {
            let hunk = first.hunk_lines();
            hunk[hunk.len().saturating_sub(count)..].iter().copied().map(owned).collect()
        } else {
            let text = repo.read_text(head, &path)?.unwrap_or_default();
            text.lines().skip(line.saturating_sub(1) as usize).take(count).map(owned).collect()
        };
        Ok(Place { path, line: Some(line), code, is_outdated })
    }
}

/// GitHub shows a deleted account under this name.
fn login(author: Option<&Actor>) -> String {
    author.map_or_else(|| "ghost".to_owned(), ToString::to_string)
}
