//! Every skill in effect, from all the places where one can be.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow, ensure};
use include_dir::{Dir, DirEntry, include_dir};

use super::{
    Catalog, Plugins, Problem, Provenance, TargetCommit,
    files::Files,
    install::SkillStore,
    select::{Choice, Query, rank},
    skill::{self, Content, Header, Place, Skill, folders_in, skill_folders},
};
use crate::domain::{policy, text::utf8};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/skills");

/// The folders of a repository's own skills. If two skills share a name, the later folder wins.
const IN_REPOSITORY: [&str; 2] = [".claude/skills", ".agents/skills"];

/// The most skills for one request. The first is given in full, and the others by their paths.
const MAX_SELECTED: usize = 3;

/// Skills by name. If two share a name, the repository's wins, then the operator's, then a
/// plugin's, then the built-in one.
#[derive(Default)]
pub struct Library {
    skills: BTreeMap<String, Skill>,
    pub problems: Vec<Problem>,
}

impl Catalog {
    /// Finds every skill, reading only its header.
    pub fn library(&self, target: Option<&TargetCommit>, plugins: &Plugins) -> Library {
        let mut library = Library::default();
        let mut built_in = Files::default();
        library.attempt("built-in skills", |_| embed(&BUILT_IN, &mut built_in));
        library.add_loaded(&built_in, &Provenance::BuiltIn);
        for skill in plugins.enabled().flat_map(|plugin| &plugin.skills) {
            library.add(skill.clone());
        }
        library.attempt("installed skills", |library| library.add_installed(self.skills_dir()));
        for folder in &self.settings.skills {
            library.attempt(folder.display(), |library| library.add_folder(folder));
        }
        if let Some(target) = target {
            for folder in IN_REPOSITORY {
                library.attempt(folder, |library| library.add_committed(target, folder));
            }
        }
        library
    }
}

impl Library {
    pub fn skills(&self) -> impl Iterator<Item = &Skill> {
        self.skills.values()
    }

    pub fn get(&self, name: &str) -> Option<&Skill> {
        self.skills.get(name)
    }

    /// Loads the best skills for a request. If one cannot be loaded, the next one takes its place.
    pub fn select(
        &self,
        query: &Query,
        overrides: &policy::Skills,
    ) -> (Vec<(Choice<'_>, Content)>, Vec<Problem>) {
        let unknown = overrides.pin.iter().filter(|name| self.get(name).is_none());
        let mut problems: Vec<_> = unknown
            .map(|name| Problem::new("skills.pin", &anyhow!("there is no skill `{name}`")))
            .collect();
        let loaded = rank(self.skills(), query, overrides).into_iter().filter_map(|choice| {
            match choice.skill.load() {
                Ok(content) => Some((choice, content)),
                Err(error) => {
                    problems.push(Problem::new(choice.skill.name(), &error));
                    None
                }
            }
        });
        (loaded.take(MAX_SELECTED).collect(), problems)
    }

    fn add(&mut self, skill: Skill) {
        self.skills.insert(skill.name().to_owned(), skill);
    }

    fn attempt(
        &mut self,
        path: impl std::fmt::Display,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) {
        if let Err(error) = work(self) {
            self.problems.push(Problem::new(path, &error));
        }
    }

    fn add_loaded(&mut self, files: &Files, origin: &Provenance) {
        for folder in folders_in(files.paths()) {
            self.attempt(folder, |library| {
                Skill::of_files(files, folder, origin).map(|skill| library.add(skill))
            });
        }
    }

    fn add_installed(&mut self, folder: PathBuf) -> Result<()> {
        for (name, entry) in SkillStore::read(folder.clone())?.manifest.installed {
            let origin = entry.origin();
            self.add(Skill {
                header: entry.about,
                origin,
                place: Place::Pinned(folder.join(name), entry.sha256),
            });
        }
        Ok(())
    }

    fn add_folder(&mut self, root: &Path) -> Result<()> {
        ensure!(root.is_dir(), "there is no such folder; correct `extensions.skills`");
        for path in skill_folders(root, &mut self.problems) {
            let file = path.join(skill::FILE);
            self.attempt(file.display(), |library| {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                let header = Header::parse(utf8(&fs::read(&file)?)?, &name)?;
                library.add(Skill {
                    header,
                    origin: Provenance::Folder { path: path.clone() },
                    place: Place::Folder(path),
                });
                Ok(())
            });
        }
        Ok(())
    }

    fn add_committed(&mut self, target: &TargetCommit, root: &str) -> Result<()> {
        let paths = target.repo.files_under(&target.commit, root)?;
        for folder in folders_in(paths.iter().map(String::as_str)) {
            self.attempt(format!("{folder}/{}", skill::FILE), |library| {
                Skill::of_commit(target, folder).map(|skill| library.add(skill))
            });
        }
        Ok(())
    }
}

fn embed(dir: &Dir, files: &mut Files) -> Result<()> {
    dir.entries().iter().try_for_each(|entry| match entry {
        DirEntry::Dir(dir) => embed(dir, files),
        DirEntry::File(file) => files.add(&file.path().to_string_lossy(), file.contents()),
    })
}
