//! Commits and files through the API, for clients that do not speak git.

use base64::prelude::*;
use git2::Oid;
use serde_json::{Value, json};

use super::super::http::Reply;
use super::super::world::DEFAULT_BRANCH;
use super::{RepoCall, Served};

impl RepoCall<'_> {
    pub(super) fn get_commit(&self, revision: &str) -> Served {
        Ok(Reply::json(200, self.commit_json(self.resolve(revision)?)))
    }

    pub(super) fn get_branch(&self, name: &str) -> Served {
        let tip = self.resolve(&format!("refs/heads/{name}"))?;
        Ok(Reply::json(200, json!({"name": name, "commit": self.commit_json(tip)})))
    }

    pub(super) fn list_commits(&self, number: u64) -> Served {
        let pull = self.pull(number)?;
        let commits = self.between(self.resolve(&pull.base_branch)?, self.resolve(&pull.head)?);
        Ok(self.pager.page(commits.into_iter().map(|commit| self.commit_json(commit))))
    }

    /// Without its lists of commits and files.
    pub(super) fn compare(&self, range: &str) -> Served {
        let (base, head) = range.split_once("...").ok_or_else(Reply::not_found)?;
        let (base, head) = (self.resolve(base)?, self.resolve(head)?);
        let fork = self.repo.git.open().merge_base(base, head).map_err(|_| Reply::not_found())?;
        let shape = json!({
            "url": self.repo.api(format_args!("compare/{range}")),
            "merge_base_commit": self.commit_json(fork),
            "ahead_by": self.between(base, head).len(),
            "behind_by": self.between(head, base).len(),
        });
        Ok(Reply::json(200, shape))
    }

    pub(super) fn get_file(&self, path: &str) -> Served {
        let commit =
            self.resolve(self.request.query("ref").as_deref().unwrap_or(DEFAULT_BRANCH))?;
        let text = self.repo.git.read(&commit.to_string(), path).ok_or_else(Reply::not_found)?;
        let shape = json!({
            "type": "file",
            "path": path,
            "url": self.repo.api(format_args!("contents/{path}?ref={commit}")),
            "encoding": "base64",
            "content": BASE64_STANDARD.encode(text),
        });
        Ok(Reply::json(200, shape))
    }

    fn resolve(&self, revision: &str) -> Result<Oid, Reply> {
        self.token.may_read("contents")?;
        let git = self.repo.git.open();
        let commit = git.revparse_single(revision).and_then(|found| found.peel_to_commit());
        commit.map(|commit| commit.id()).map_err(|_| Reply::not_found())
    }

    /// The commits that `head` has and `base` lacks, oldest first.
    fn between(&self, base: Oid, head: Oid) -> Vec<Oid> {
        let git = self.repo.git.open();
        let mut walk = git.revwalk().unwrap();
        walk.set_sorting(git2::Sort::TOPOLOGICAL | git2::Sort::REVERSE).unwrap();
        walk.push_range(&format!("{base}..{head}")).unwrap();
        walk.map(Result::unwrap).collect()
    }

    fn commit_json(&self, id: Oid) -> Value {
        let git = self.repo.git.open();
        let commit = git.find_commit(id).unwrap();
        json!({
            "sha": id.to_string(),
            "url": self.repo.api(format_args!("commits/{id}")),
            "html_url": self.repo.page(format_args!("commit/{id}")),
            "commit": {
                "message": String::from_utf8_lossy(commit.message_bytes()).trim_end(),
                "tree": {"sha": commit.tree_id().to_string()},
            },
        })
    }
}
