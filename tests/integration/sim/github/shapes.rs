//! The JSON that GitHub sends, in the API and in events alike.

use serde_json::{Value, json};

use super::git::FilePatch;
use super::world::{
    CheckRun, Comment, DEFAULT_BRANCH, IssueState, RepoState, Review, ReviewComment, Source,
};

/// A number that stays the same for a name.
fn id_of(name: &str) -> u32 {
    name.bytes().fold(7, |id: u32, byte| id.wrapping_mul(31).wrapping_add(byte.into()))
}

pub fn user(login: &str) -> Value {
    let kind = if login.ends_with("[bot]") { "Bot" } else { "User" };
    json!({"login": login, "id": id_of(login), "type": kind, "site_admin": false})
}

/// GitHub sends an empty description as `null`.
fn description(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn state(issue: &IssueState) -> &'static str {
    if issue.open { "open" } else { "closed" }
}

pub fn labels(issue: &IssueState) -> Vec<Value> {
    issue.labels.iter().map(|name| json!({"name": name})).collect()
}

pub fn file(file: &FilePatch) -> Value {
    let count = |sign| {
        file.text.iter().flat_map(|text| text.lines()).filter(|line| line.starts_with(sign)).count()
    };
    let mut shape = json!({
        "filename": file.path,
        "status": file.status,
        "additions": count('+'),
        "deletions": count('-'),
        "changes": count('+') + count('-'),
    });
    if let Some(text) = &file.text {
        shape["patch"] = json!(text);
    }
    if let Some(path) = &file.previous_path {
        shape["previous_filename"] = json!(path);
    }
    shape
}

impl RepoState {
    pub fn page(&self, path: std::fmt::Arguments) -> String {
        format!("{}/{}/{path}", self.origin, self.name)
    }

    pub fn api(&self, path: std::fmt::Arguments) -> String {
        format!("{}/repos/{}/{path}", self.api_url, self.name)
    }

    /// No permission: GitHub shows private members as contributors, and readers as collaborators.
    fn association(&self, login: &str) -> &'static str {
        if self.roles.contains_key(login) { "CONTRIBUTOR" } else { "COLLABORATOR" }
    }

    pub fn repository_json(&self) -> Value {
        let mut shape = self.named(&self.name);
        shape["clone_url"] = json!(self.clone_url);
        shape
    }

    fn named(&self, full_name: &str) -> Value {
        let (owner, name) = full_name.split_once('/').unwrap();
        json!({
            "id": id_of(full_name),
            "name": name,
            "full_name": full_name,
            "owner": user(owner),
            "private": false,
            "fork": full_name != self.name,
            "default_branch": DEFAULT_BRANCH,
            "pushed_at": self.pushed_at,
            "url": format!("{}/repos/{full_name}", self.api_url),
            "html_url": format!("{}/{full_name}", self.origin),
            "clone_url": format!("{}/{full_name}.git", self.origin),
        })
    }

    pub fn issue_json(&self, issue: &IssueState) -> Value {
        let number = issue.number;
        let mut shape = json!({
            "id": number + 1000,
            "number": number,
            "title": issue.title,
            "body": description(&issue.body),
            "state": state(issue),
            "locked": false,
            "labels": labels(issue),
            "user": user(&issue.author),
            "author_association": self.association(&issue.author),
            "html_url": self.page(format_args!("issues/{number}")),
        });
        if issue.pull.is_some() {
            let url = self.api(format_args!("pulls/{number}"));
            shape["html_url"] = json!(self.page(format_args!("pull/{number}")));
            shape["pull_request"] =
                json!({"url": url, "html_url": shape["html_url"], "merged_at": null});
        }
        shape
    }

    pub fn pull_json(&self, issue: &IssueState) -> Value {
        let pull = issue.pull.as_ref().expect("a pull request");
        let head_repo = match pull.source {
            Source::Branch => self.repository_json(),
            Source::Fork { pushed_at } => {
                let mut fork = self.named(&format!(
                    "{}/{}",
                    issue.author,
                    self.name.split_once('/').unwrap().1
                ));
                fork["pushed_at"] = json!(pushed_at);
                fork
            }
            Source::DeletedFork => Value::Null,
        };
        let mut shape = self.issue_json(issue);
        shape.as_object_mut().unwrap().remove("pull_request");
        shape["url"] = json!(self.api(format_args!("pulls/{}", issue.number)));
        shape["issue_url"] = json!(self.api(format_args!("issues/{}", issue.number)));
        shape["draft"] = json!(pull.draft);
        shape["merged"] = json!(false);
        shape["maintainer_can_modify"] = json!(false);
        shape["head"] = json!({"ref": pull.branch, "sha": pull.head, "repo": head_repo});
        shape["base"] =
            json!({"ref": pull.base_branch, "sha": pull.base, "repo": self.repository_json()});
        shape
    }

    pub fn comment_json(&self, number: u64, comment: &Comment) -> Value {
        json!({
            "id": comment.id,
            "body": comment.body,
            "user": user(&comment.author),
            "author_association": self.association(&comment.author),
            "created_at": comment.created_at,
            "updated_at": comment.edited.as_ref().map_or(comment.created_at, |(_, at)| *at),
            "url": self.api(format_args!("issues/comments/{}", comment.id)),
            "html_url": self.page(format_args!("pull/{number}#issuecomment-{}", comment.id)),
        })
    }

    pub fn review_comment_json(&self, number: u64, comment: &ReviewComment) -> Value {
        let mut shape = self.comment_json(number, comment);
        shape["html_url"] =
            json!(self.page(format_args!("pull/{number}#discussion_r{}", comment.id)));
        shape["url"] = json!(self.api(format_args!("pulls/comments/{}", comment.id)));
        shape["commit_id"] = json!(comment.commit);
        shape["path"] = json!(comment.path);
        shape["line"] = json!(comment.outdated.is_none().then_some(comment.line));
        shape["original_line"] = json!(comment.line);
        shape["diff_hunk"] = json!(comment.outdated);
        shape["start_line"] = json!(comment.start_line);
        shape["side"] = json!(comment.side);
        if let Some(first) = comment.in_reply_to {
            shape["in_reply_to_id"] = json!(first);
        }
        shape
    }

    pub fn review_json(&self, number: u64, review: &Review) -> Value {
        json!({
            "id": review.id,
            "body": review.body,
            "user": user(&review.author),
            "state": review.state,
            "commit_id": review.commit,
            "submitted_at": review.submitted_at,
            "html_url": self.page(format_args!("pull/{number}#pullrequestreview-{}", review.id)),
        })
    }

    pub fn check_run_json(&self, run: &CheckRun) -> Value {
        // A fork's pull request is never listed.
        let pulls = self.issues.iter().filter_map(|issue| {
            let pull = issue
                .pull
                .as_ref()
                .filter(|pull| pull.source == Source::Branch && pull.head == run.head)?;
            Some(json!({"number": issue.number, "head": {"ref": pull.branch, "sha": pull.head}}))
        });
        json!({
            "id": run.id,
            "name": run.name,
            "head_sha": run.head,
            "external_id": run.external_id,
            "status": run.status,
            "conclusion": run.conclusion,
            "html_url": self.page(format_args!("runs/{}", run.id)),
            "output": {"title": run.title, "summary": run.summary, "annotations_count": run.annotations.len()},
            "app": {"slug": run.owner.trim_end_matches("[bot]")},
            "pull_requests": pulls.collect::<Vec<_>>(),
        })
    }
}
