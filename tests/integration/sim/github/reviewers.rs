//! What people do when they review a pull request.

use super::pull::Pull;
use super::world::{Comment, ReviewComment, now};

impl Pull {
    /// Starts a thread, and returns the id of its first comment.
    pub fn comment_on_line(&self, author: &str, path: &str, line: u64, body: &str) -> u64 {
        let first = ReviewComment {
            comment: Comment::new(author, body),
            commit: self.head(),
            path: path.to_owned(),
            line,
            start_line: None,
            side: "RIGHT".to_owned(),
            in_reply_to: None,
            resolved: false,
            outdated: None,
        };
        let id = first.id;
        self.state(|pull| pull.review_comments.push(first));
        id
    }

    /// `state` is `CHANGES_REQUESTED`, `APPROVED` or `DISMISSED`.
    pub fn give_verdict(&self, author: &str, state: &'static str, body: &str) {
        self.submit_review(author, body);
        self.state(|pull| pull.reviews.last_mut().unwrap().state = state);
    }

    pub fn resolve(&self, first: u64) {
        self.change_line_comment(first, |comment| comment.resolved = true);
    }

    /// Has the thread's line leave the diff. `hunk` ends with that line.
    pub fn outdate(&self, first: u64, hunk: &str) {
        self.change_line_comment(first, |comment| comment.outdated = Some(hunk.to_owned()));
    }

    pub fn edit_line_comment(&self, editor: &str, id: u64, body: &str) {
        self.change_line_comment(id, |ReviewComment { comment, .. }| {
            comment.edit(body);
            comment.edited = Some((editor.to_owned(), now()));
        });
    }

    /// The bots' replies in the thread that `first` starts.
    pub fn answers_in(&self, first: u64) -> Vec<String> {
        let replies = self.review_comments().into_iter().filter(|it| it.in_reply_to == Some(first));
        replies.filter(|it| it.author.ends_with("[bot]")).map(|it| it.comment.body).collect()
    }

    fn change_line_comment(&self, id: u64, change: impl FnOnce(&mut ReviewComment)) {
        self.state(|pull| change(pull.review_comments.iter_mut().find(|it| it.id == id).unwrap()));
    }
}
