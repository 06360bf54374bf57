//! Puts a recorded conversation back on a pull request, with the ids that it had.

use serde::Deserialize;

use super::pull::Pull;
use super::world::{Comment, Review, ReviewComment, now};

/// A comment, a review or a comment on a line.
#[derive(Deserialize)]
pub struct Post {
    id: u64,
    author: String,
    body: String,
    #[serde(flatten)]
    place: Place,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Place {
    Comment,
    Review,
    Line { path: String, line: u64, in_reply_to: Option<u64>, resolved: bool },
}

impl Pull {
    /// Adds the post as one that was written about the present head. It causes no event.
    pub fn restore(&self, Post { id, author, body, place }: Post) {
        let (comment, commit) = (Comment { id, ..Comment::new(&author, &body) }, self.head());
        match place {
            Place::Comment => self.change(|issue| issue.comments.push(comment)),
            Place::Review => {
                let (state, submitted_at) = ("COMMENTED", now());
                let review = Review { id, author, body, commit, state, submitted_at };
                self.state(|pull| pull.reviews.push(review));
            }
            Place::Line { path, line, in_reply_to, resolved } => {
                let (start_line, side) = (None, "RIGHT".to_owned());
                let comment = ReviewComment {
                    outdated: None,
                    comment,
                    commit,
                    path,
                    line,
                    start_line,
                    side,
                    in_reply_to,
                    resolved,
                };
                self.state(|pull| pull.review_comments.push(comment));
            }
        }
    }
}
