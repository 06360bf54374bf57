//! Reviews and their comments. One anchor outside the patch refuses the whole review.

use serde_json::Value;

use super::super::git::FilePatch;
use super::super::http::{Reply, require};
use super::super::world::{Comment, Review, ReviewComment, next_id, now};
use super::comments::react;
use super::{RepoCall, Served, body, text};

impl RepoCall<'_> {
    pub(super) fn list_reviews(&self, number: u64) -> Served {
        Ok(self.pager.page(
            self.pull(number)?.reviews.iter().map(|review| self.repo.review_json(number, review)),
        ))
    }

    pub(super) fn list_review_comments(&self, number: u64) -> Served {
        let comments = self.pull(number)?.review_comments.iter();
        Ok(self.pager.page(comments.map(|comment| self.repo.review_comment_json(number, comment))))
    }

    pub(super) fn create_review(&mut self, number: u64) -> Served {
        self.token.may_write("pull_requests")?;
        self.refuse_beside_a_pending_review(number)?;
        let (new, pull, author) = (self.request.json()?, self.pull(number)?, &self.token.login);
        let commit = new["commit_id"].as_str().unwrap_or(&pull.head);
        require(
            self.repo.git.reaches(&pull.head, commit),
            "The commitOID is not part of the pull request",
        )?;
        let state = match new["event"].as_str() {
            None => "PENDING",
            Some("COMMENT") => "COMMENTED",
            Some("APPROVE") => "APPROVED",
            Some("REQUEST_CHANGES") => "CHANGES_REQUESTED",
            Some(_) => {
                return Err(Reply::invalid(
                    "event is not one of APPROVE, REQUEST_CHANGES, COMMENT",
                ));
            }
        };
        let is_verdict = matches!(state, "APPROVED" | "CHANGES_REQUESTED");
        require(
            !is_verdict || self.issue(number)?.author != *author,
            "Can not approve your own pull request",
        )?;
        let may_be_bare = matches!(state, "PENDING" | "APPROVED") && new["body"].is_null();
        let review = Review {
            id: next_id(),
            author: author.clone(),
            body: if may_be_bare { "" } else { body(&new)? }.to_owned(),
            commit: commit.to_owned(),
            state,
            submitted_at: now(),
        };
        let files = self.repo.git.patches(&pull.base_branch, commit);
        let drafts = new["comments"].as_array().into_iter().flatten();
        let comments: Vec<_> =
            drafts.map(|draft| anchor(draft, &review, &files)).collect::<Result<_, _>>()?;

        let reply = Reply::json(200, self.repo.review_json(number, &review));
        let pull = self.pull_mut(number)?;
        pull.reviews.push(review);
        pull.review_comments.extend(comments);
        Ok(reply)
    }

    pub(super) fn reply(&mut self, number: u64, first: u64) -> Served {
        self.token.may_write("pull_requests")?;
        self.refuse_beside_a_pending_review(number)?;
        let comments = &self.pull(number)?.review_comments;
        let first =
            comments.iter().find(|comment| comment.id == first).ok_or_else(Reply::not_found)?;
        require(first.in_reply_to.is_none(), "Replies to replies are not supported")?;
        let comment = first.answered(&self.token.login, body(&self.request.json()?)?);
        let reply = Reply::json(201, self.repo.review_comment_json(number, &comment));
        self.pull_mut(number)?.review_comments.push(comment);
        Ok(reply)
    }

    pub(super) fn edit_review_comment(&mut self, id: u64) -> Served {
        let edit = self.request.json()?;
        let (number, comment) = self.review_comment_mut(id)?;
        comment.comment.edit(body(&edit)?);
        let comment = comment.clone();
        Ok(Reply::json(200, self.repo.review_comment_json(number, &comment)))
    }

    pub(super) fn react_to_review_comment(&mut self, id: u64) -> Served {
        react(self.request, &mut self.review_comment_mut(id)?.1.comment)
    }

    fn review_comment_mut(&mut self, id: u64) -> Result<(u64, &mut ReviewComment), Reply> {
        self.token.may_write("pull_requests")?;
        let found = self.repo.issues.iter_mut().find_map(|issue| {
            let comment =
                issue.pull.as_mut()?.review_comments.iter_mut().find(|comment| comment.id == id)?;
            Some((issue.number, comment))
        });
        found.ok_or_else(Reply::not_found)
    }

    fn refuse_beside_a_pending_review(&self, number: u64) -> Result<(), Reply> {
        let is_pending =
            |review: &Review| review.author == self.token.login && review.state == "PENDING";
        require(
            !self.pull(number)?.reviews.iter().any(is_pending),
            "User can only have one pending review per pull request",
        )
    }
}

fn anchor(draft: &Value, review: &Review, files: &[FilePatch]) -> Result<ReviewComment, Reply> {
    const FIELDS: [&str; 6] = ["path", "body", "line", "side", "start_line", "start_side"];
    let is_known =
        |(field, value): (&String, &Value)| FIELDS.contains(&field.as_str()) && !value.is_null();
    require(
        draft.as_object().is_some_and(|fields| fields.iter().all(is_known)),
        "Field is null or not defined on DraftPullRequestReviewComment",
    )?;

    let path = text(draft, "path")?;
    let file = files
        .iter()
        .find(|file| file.path == path)
        .ok_or_else(|| Reply::invalid("Path could not be resolved"))?;
    let side = draft["side"].as_str().unwrap_or("RIGHT");
    let hunk_of = |line: Option<u64>, side: &str| {
        file.hunks.iter().position(|hunk| match side {
            "LEFT" => line.is_some_and(|line| hunk.left.contains(&line)),
            "RIGHT" => line.is_some_and(|line| hunk.right.contains(&line)),
            _ => false,
        })
    };
    let (line, start_line) = (draft["line"].as_u64(), draft["start_line"].as_u64());
    require(hunk_of(line, side).is_some(), "Line could not be resolved")?;
    if start_line.is_some() {
        require(
            start_line < line,
            "Pull request review thread start line must precede the end line",
        )?;
        let start_hunk = hunk_of(start_line, draft["start_side"].as_str().unwrap_or(side));
        require(
            start_hunk == hunk_of(line, side),
            "Pull request review thread start line must be part of the same hunk as the line",
        )?;
    }
    Ok(ReviewComment {
        comment: Comment::new(&review.author, body(draft)?),
        commit: review.commit.clone(),
        path: path.to_owned(),
        line: line.unwrap(),
        start_line,
        side: side.to_owned(),
        in_reply_to: None,
        resolved: false,
        outdated: None,
    })
}
