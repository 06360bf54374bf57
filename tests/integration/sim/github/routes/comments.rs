//! Issues, their comments and labels, and reactions.

use serde_json::json;

use super::super::http::{Reply, Request, require};
use super::super::shapes;
use super::super::world::{Comment, IssueState, next_id};
use super::{RepoCall, Served, body, text};

/// The issues API asks for one permission on pull requests and another on issues.
fn permission_for(issue: &IssueState) -> &'static str {
    if issue.pull.is_some() { "pull_requests" } else { "issues" }
}

impl RepoCall<'_> {
    pub(super) fn get_issue(&self, number: u64) -> Served {
        let issue = self.issue(number)?;
        self.token.may_read(permission_for(issue))?;
        Ok(Reply::json(200, self.repo.issue_json(issue)))
    }

    pub(super) fn list_comments(&self, number: u64) -> Served {
        let issue = self.issue(number)?;
        self.token.may_read(permission_for(issue))?;
        Ok(self
            .pager
            .page(issue.comments.iter().map(|comment| self.repo.comment_json(number, comment))))
    }

    pub(super) fn create_comment(&mut self, number: u64) -> Served {
        self.token.may_write(permission_for(self.issue(number)?))?;
        let comment = Comment::new(&self.token.login, body(&self.request.json()?)?);
        let reply = Reply::json(201, self.repo.comment_json(number, &comment));
        self.repo.issue_mut(number).unwrap().comments.push(comment);
        Ok(reply)
    }

    pub(super) fn edit_comment(&mut self, id: u64) -> Served {
        let edit = self.request.json()?;
        let (number, comment) = self.comment_mut(id)?;
        comment.edit(body(&edit)?);
        let comment = comment.clone();
        Ok(Reply::json(200, self.repo.comment_json(number, &comment)))
    }

    pub(super) fn delete_comment(&mut self, id: u64) -> Served {
        let (number, _) = self.comment_mut(id)?;
        self.repo.issue_mut(number).unwrap().comments.retain(|comment| comment.id != id);
        Ok(Reply::raw(204, ""))
    }

    pub(super) fn list_labels(&self, number: u64) -> Served {
        let issue = self.issue(number)?;
        self.token.may_read(permission_for(issue))?;
        Ok(self.pager.page(shapes::labels(issue)))
    }

    pub(super) fn set_labels(&mut self, number: u64) -> Served {
        self.token.may_write(permission_for(self.issue(number)?))?;
        let names = serde_json::from_value(self.request.json()?);
        self.repo.issue_mut(number).unwrap().labels =
            names.map_err(|_| Reply::invalid("labels must be a list of names"))?;
        self.list_labels(number)
    }

    pub(super) fn react_to_comment(&mut self, id: u64) -> Served {
        react(self.request, self.comment_mut(id)?.1)
    }

    fn comment_mut(&mut self, id: u64) -> Result<(u64, &mut Comment), Reply> {
        for issue in &mut self.repo.issues {
            let permission = permission_for(issue);
            if let Some(comment) = issue.comments.iter_mut().find(|comment| comment.id == id) {
                self.token.may_write(permission)?;
                return Ok((issue.number, comment));
            }
        }
        Err(Reply::not_found())
    }
}

pub(super) fn react(request: &Request, comment: &mut Comment) -> Served {
    const KNOWN: [&str; 8] = ["+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"];
    let content = text(&request.json()?, "content")?.to_owned();
    require(KNOWN.contains(&content.as_str()), "content is not a reaction")?;
    let shape = json!({"id": next_id(), "content": content});
    if comment.reactions.contains(&content) {
        return Ok(Reply::json(200, shape));
    }
    comment.reactions.push(content);
    Ok(Reply::json(201, shape))
}
