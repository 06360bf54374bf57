//! The bare repositories behind the simulated GitHub, and the clones in which its people work.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use git2::{Oid, Patch, Repository};
use tempfile::TempDir;

use super::Files;
use super::world::DEFAULT_BRANCH;

/// Git with none of the machine's configuration.
pub fn git() -> Command {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
    git.args(["-c", "user.name=writer", "-c", "user.email=writer@example.invalid"]);
    git.args(["-c", "maintenance.auto=false", "-c", "gc.auto=0"]);
    git
}

pub fn run(dir: &Path, args: &[&str]) -> String {
    let output = git().current_dir(dir).args(args).output().unwrap();
    assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
}

#[derive(Clone)]
pub struct Bare {
    pub path: PathBuf,
}

/// A changed file, as the pull request's list shows it.
pub struct FilePatch {
    pub path: String,
    pub previous_path: Option<String>,
    pub status: &'static str,
    pub text: Option<String>,
    pub hunks: Vec<Hunk>,
}

pub struct Hunk {
    pub left: Range<u64>,
    pub right: Range<u64>,
}

impl Bare {
    pub fn init(path: PathBuf) -> Self {
        let mut options = git2::RepositoryInitOptions::new();
        Repository::init_opts(&path, options.bare(true).initial_head(DEFAULT_BRANCH)).unwrap();
        Self { path }
    }

    pub fn open(&self) -> Repository {
        Repository::open_bare(&self.path).unwrap()
    }

    pub fn branch(&self, name: &str) -> Option<String> {
        Some(self.open().refname_to_id(&format!("refs/heads/{name}")).ok()?.to_string())
    }

    pub fn set_ref(&self, name: &str, commit: &str) {
        self.open().reference(name, commit.parse().unwrap(), true, "").unwrap();
    }

    pub fn has_commit(&self, commit: &str) -> bool {
        commit.len() == 40 && commit.parse().is_ok_and(|id| self.open().find_commit(id).is_ok())
    }

    /// Whether `commit` is `tip` or in its history.
    pub fn reaches(&self, tip: &str, commit: &str) -> bool {
        let is_behind = || {
            self.open().graph_descendant_of(tip.parse().unwrap(), commit.parse().unwrap()).unwrap()
        };
        tip == commit || (self.has_commit(commit) && is_behind())
    }

    pub fn read(&self, revision: &str, path: &str) -> Option<String> {
        let repo = self.open();
        let blob = repo.revparse_single(&format!("{revision}:{path}")).ok()?.into_blob().ok()?;
        Some(String::from_utf8_lossy(blob.content()).into_owned())
    }

    /// From the merge base to `head`, with three lines of context, and no further than GitHub lists.
    pub fn patches(&self, base_branch: &str, head: &str) -> Vec<FilePatch> {
        const MAX_FILES: usize = 3000;
        let list = |diff: &git2::Diff| {
            (0..diff.deltas().len().min(MAX_FILES)).map(|index| file_patch(diff, index)).collect()
        };
        self.compare(base_branch, head, list).unwrap()
    }

    /// Looks at the change from the merge base to `head`, if there is a merge base.
    pub fn compare<T>(
        &self,
        base_branch: &str,
        head: &str,
        look: impl FnOnce(&git2::Diff) -> T,
    ) -> Option<T> {
        let repo = self.open();
        let head: Oid = head.parse().unwrap();
        let base = repo.merge_base(self.branch(base_branch)?.parse().unwrap(), head).ok()?;
        let tree = |commit| repo.find_commit(commit).unwrap().tree().unwrap();
        let mut diff = repo.diff_tree_to_tree(Some(&tree(base)), Some(&tree(head)), None).unwrap();
        diff.find_similar(Some(git2::DiffFindOptions::new().renames(true))).unwrap();
        Some(look(&diff))
    }

    /// Lets `change` work in a clone at `start`, commits what it leaves, and forces `target` there.
    pub fn work(&self, start: Option<&str>, target: &str, change: impl FnOnce(&Work)) -> String {
        let work = Work { dir: TempDir::new().unwrap() };
        work.git(&[
            "clone",
            "--quiet",
            "--shared",
            "--no-checkout",
            self.path.to_str().unwrap(),
            ".",
        ]);
        if let Some(start) = start {
            work.git(&["checkout", "--quiet", "--detach", start]);
        }
        change(&work);
        if start.is_none() || !work.git(&["status", "--porcelain"]).is_empty() {
            work.commit("Change some files");
        }
        // Even a forced push is refused if the bot's lands in the middle of it.
        let push = ["push", "--quiet", "--force", "origin", &format!("HEAD:{target}")];
        let lands = || git().current_dir(&work.dir).args(push).output().unwrap().status.success();
        if !(0..3).any(|_| lands()) {
            work.git(&push);
        }
        work.git(&["rev-parse", "HEAD"])
    }
}

fn file_patch(diff: &git2::Diff, index: usize) -> FilePatch {
    /// GitHub leaves out the patch of a very large change.
    const MAX_PATCH_LINES: usize = 3000;
    let delta = diff.get_delta(index).unwrap();
    let name = |file: git2::DiffFile| file.path().unwrap().to_string_lossy().into_owned();
    let status = match delta.status() {
        git2::Delta::Added => "added",
        git2::Delta::Deleted => "removed",
        git2::Delta::Renamed => "renamed",
        _ => "modified",
    };
    let previous_path = (status == "renamed").then(|| name(delta.old_file()));
    let mut file = FilePatch {
        path: name(delta.new_file()),
        previous_path,
        status,
        text: None,
        hunks: Vec::new(),
    };
    let Some(mut patch) = Patch::from_diff(diff, index).unwrap() else {
        return file;
    };
    let whole = String::from_utf8_lossy(&patch.to_buf().unwrap()).into_owned();
    let hunks = whole.find("\n@@ ").map(|start| whole[start + 1..].trim_end_matches('\n'));
    if let Some(text) = hunks.filter(|text| text.lines().count() <= MAX_PATCH_LINES) {
        let range = |start, length| u64::from(start)..u64::from(start + length);
        file.text = Some(text.to_owned());
        for index in 0..patch.num_hunks() {
            let (hunk, _) = patch.hunk(index).unwrap();
            let (left, right) = (
                range(hunk.old_start(), hunk.old_lines()),
                range(hunk.new_start(), hunk.new_lines()),
            );
            file.hunks.push(Hunk { left, right });
        }
    }
    file
}

/// A person's clone, on a detached head. The repository's branches are there as `origin/NAME`.
pub struct Work {
    dir: TempDir,
}

impl Work {
    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    pub fn write(&self, files: Files) {
        for (path, content) in files {
            let path = self.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, content).unwrap();
        }
    }

    pub fn git(&self, args: &[&str]) -> String {
        run(self.path(), args)
    }

    pub fn commit(&self, message: &str) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
    }
}
