//! The conversation on an issue or a pull request.

use serde_json::{Value, json};

use super::event::Event;
use super::repo::Repo;
use super::world::{Comment, IssueState, RepoState};

#[derive(Clone)]
pub struct Issue {
    pub repo: Repo,
    pub number: u64,
}

impl Issue {
    pub(super) fn change<T>(&self, change: impl FnOnce(&mut IssueState) -> T) -> T {
        self.repo.with(|repo| change(repo.issue_mut(self.number).unwrap()))
    }

    pub(super) fn shape(&self, shape: impl FnOnce(&RepoState, &IssueState) -> Value) -> Value {
        self.repo.with(|repo| shape(repo, repo.issue(self.number).unwrap()))
    }

    pub fn describe(&self, title: &str, body: &str) {
        self.change(|issue| (issue.title, issue.body) = (title.to_owned(), body.to_owned()));
    }

    pub fn set_open(&self, open: bool) {
        self.change(|issue| issue.open = open);
    }

    pub fn is_open(&self) -> bool {
        self.change(|issue| issue.open)
    }

    /// The title and the description.
    pub fn description(&self) -> (String, String) {
        self.change(|issue| (issue.title.clone(), issue.body.clone()))
    }

    pub fn comment(&self, author: &str, body: &str) -> Event {
        let comment = Comment::new(author, body);
        self.change(|issue| issue.comments.push(comment.clone()));
        self.commented(&comment)
    }

    /// The event for a comment that exists, such as one of the bot's own.
    pub fn commented(&self, comment: &Comment) -> Event {
        self.comment_event("created", &comment.author, comment)
    }

    /// Any writer can edit anyone's comment.
    pub fn edit_comment(&self, editor: &str, id: u64, body: &str) -> Event {
        let comment = self.change(|issue| {
            let comment = issue.comments.iter_mut().find(|comment| comment.id == id).unwrap();
            comment.edit(body);
            comment.clone()
        });
        self.comment_event("edited", editor, &comment)
    }

    pub fn delete_comment(&self, id: u64) {
        self.change(|issue| issue.comments.retain(|comment| comment.id != id));
    }

    fn comment_event(&self, action: &str, sender: &str, comment: &Comment) -> Event {
        let payload = self.shape(|repo, issue| {
            json!({"action": action, "issue": repo.issue_json(issue), "comment": repo.comment_json(self.number, comment)})
        });
        self.repo.event("issue_comment", sender, payload)
    }

    /// Everyone's comments, oldest first.
    pub fn comments(&self) -> Vec<Comment> {
        self.change(|issue| issue.comments.clone())
    }

    /// The comments of bots, oldest first.
    pub fn bot_comments(&self) -> Vec<Comment> {
        self.comments().into_iter().filter(|comment| comment.author.ends_with("[bot]")).collect()
    }
}
