//! Listing, opening and editing issues.

use super::super::http::Reply;
use super::{RepoCall, Served, body, text};

impl RepoCall<'_> {
    /// The open ones, newest first. As on GitHub, pull requests are among them.
    pub(super) fn list_issues(&self) -> Served {
        self.token.may_read("issues")?;
        let open = self.repo.issues.iter().rev().filter(|issue| issue.open);
        Ok(self.pager.page(open.map(|issue| self.repo.issue_json(issue))))
    }

    pub(super) fn create_issue(&mut self) -> Served {
        self.token.may_write("issues")?;
        let new = self.request.json()?;
        let number =
            self.repo.open_issue(&self.token.login, text(&new, "title")?, body(&new)?, None);
        Ok(Reply::json(201, self.repo.issue_json(self.issue(number)?)))
    }

    pub(super) fn edit_issue(&mut self, number: u64) -> Served {
        self.token.may_write("issues")?;
        let edit = self.request.json()?;
        let issue = self.repo.issue_mut(number).ok_or_else(Reply::not_found)?;
        issue.body = body(&edit)?.to_owned();
        issue.open = edit["state"].as_str().map_or(issue.open, |state| state == "open");
        self.get_issue(number)
    }
}
