//! One skill in the Agent Skills format: a header to select it by, and files that load on demand.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};

use super::{
    Problem, Provenance, TargetCommit,
    files::{Files, Hashes},
    front_matter::{Document, slug},
    store::read_pinned,
};
use crate::domain::text::utf8;

pub const FILE: &str = "SKILL.md";

#[derive(Clone, Serialize)]
pub struct Skill {
    #[serde(flatten)]
    pub header: Header,
    pub origin: Provenance,
    #[serde(skip)]
    pub(super) place: Place,
}

/// What the selector knows of a skill.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Header {
    pub name: String,
    pub description: String,
    /// Words and phrases in a request that select this skill.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub triggers: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub category: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub languages: Vec<String>,
    /// Files, folders or globs that it is about.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
}

/// Where a skill's files are.
#[derive(Clone)]
pub(super) enum Place {
    Memory(Files),
    Folder(PathBuf),
    Pinned(PathBuf, Hashes),
    Commit(TargetCommit, String),
}

/// A skill's files, checked against its pin if it has one.
pub struct Content {
    pub body: String,
    pub(super) files: Files,
}

impl Header {
    /// Reads a `SKILL.md`. If it gives no name, the skill is named after its `folder`.
    pub fn parse(text: &str, folder: &str) -> Result<Self> {
        let document = Document::parse(text)?;
        let description =
            document.text("description").context("its front matter has no `description`")?;
        let occasion = document.text("when_to_use").map(|when| format!(" Use when {when}"));
        Ok(Self {
            name: slug(document.text("name").as_deref().unwrap_or(folder))?,
            description: description + &occasion.unwrap_or_default(),
            triggers: ["triggers", "keywords"].iter().flat_map(|key| document.list(key)).collect(),
            category: document.text("category").map(|category| category.to_lowercase()),
            languages: document.list("languages").iter().map(|name| name.to_lowercase()).collect(),
            paths: document.list("paths"),
        })
    }
}

impl Skill {
    /// The skill in one `folder` of files that are already in memory.
    pub(super) fn of_files(files: &Files, folder: &str, origin: &Provenance) -> Result<Self> {
        let files = files.under(folder);
        let header = Header::parse(files.text(FILE).unwrap_or(Ok(""))?, last_part(folder))?;
        Ok(Self { header, origin: origin.clone(), place: Place::Memory(files) })
    }

    /// The skill in one `folder` of a commit. Only its header is read.
    pub(super) fn of_commit(target: &TargetCommit, folder: &str) -> Result<Self> {
        let bytes = target.repo.read(&target.commit, &format!("{folder}/{FILE}"))?;
        let bytes = bytes.context("it is a link to no file of the repository")?;
        Ok(Self {
            header: Header::parse(utf8(&bytes)?, last_part(folder))?,
            origin: Provenance::Repository { path: folder.to_owned() },
            place: Place::Commit(target.clone(), folder.to_owned()),
        })
    }

    pub fn name(&self) -> &str {
        &self.header.name
    }

    pub fn load(&self) -> Result<Content> {
        let files = match &self.place {
            Place::Memory(files) => files.clone(),
            Place::Folder(folder) => Files::of_folder(folder)?,
            Place::Pinned(folder, pin) => read_pinned(folder, pin)?,
            Place::Commit(target, folder) => Files::of_commit(target, folder)?,
        };
        let body = Document::parse(files.text(FILE).context("it has no SKILL.md")??)?.body;
        Ok(Content { body, files })
    }
}

impl Content {
    pub fn other_files(&self) -> impl Iterator<Item = &str> {
        self.files.paths().filter(|path| *path != FILE)
    }
}

/// The folders among `paths` that are skills. A skill inside another is an example, and is left
/// out.
pub fn folders_in<'a>(paths: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let all: std::collections::BTreeSet<_> =
        paths.filter_map(|path| path.strip_suffix(FILE)?.strip_suffix('/')).collect();
    let is_nested =
        |folder: &str| folder.match_indices('/').any(|(at, _)| all.contains(&folder[..at]));
    all.iter().copied().filter(|folder| !is_nested(folder)).collect()
}

pub fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The folders in or under `root` that are skills, in order. No link is followed.
pub(super) fn skill_folders(root: &Path, problems: &mut Vec<Problem>) -> Vec<PathBuf> {
    let is_skill = |folder: &Path| folder.join(FILE).symlink_metadata().is_ok();
    let real_root = fs::canonicalize(root).unwrap_or_default();
    let (mut found, mut pending) = (Vec::new(), vec![root.to_owned()]);
    while let Some(folder) = pending.pop() {
        if is_skill(&folder) {
            found.push(folder);
            continue;
        }
        for path in fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path())
        {
            let leaves = || fs::canonicalize(&path).is_ok_and(|real| !real.starts_with(&real_root));
            if path.is_symlink() {
                if is_skill(&path) && leaves() {
                    problems.push(Problem::new(
                        path.display(),
                        &anyhow!("it is a link that leaves its folder"),
                    ));
                }
            } else if path.is_dir() && !path.ends_with(".git") && !path.ends_with("node_modules") {
                pending.push(path);
            }
        }
    }
    found.sort();
    found
}
