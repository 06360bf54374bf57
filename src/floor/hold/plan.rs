//! Chooses the changed code that is measured, and writes it anew with probes and mutants in it.

use std::{collections::BTreeSet, path::Path};

use anyhow::Result;

use super::merged::MergedLines;
use crate::{
    domain::{
        change::Change,
        critique::reading::Exclusions,
        diff::{Content, FileDiff},
        evidence::Evidence,
        scope::Paths,
        suite::LoadError,
        text::{some_of, utf8},
    },
    floor::Inputs,
    git::Edit,
    languages::{
        files::{is_code, language_of},
        paths::{has_word, in_folder_named, stem},
        probes::{ChangedLines, Sites, Survey, Wrap, drop_carried_over, rewritten},
    },
};

/// Folders whose code shows or times the product, and is no part of it.
pub const SHOWCASES: [&str; 8] =
    ["example", "examples", "doc", "docs", "bench", "benches", "benchmark", "benchmarks"];

/// The folders, and the names of files at the top, of code that suites seldom cover.
const CHORE_FOLDERS: [&str; 4] = ["scripts", "migrations", "xtask", "fuzz"];
const CHORE_FILES: [&str; 5] = ["setup", "build", "manage", "gulpfile", "fabfile"];

/// Words in the path of a file that is for another platform.
const ELSEWHERE: [&str; 6] = ["windows", "win32", "darwin", "macos", "freebsd", "wasm"];

/// The changed code of every file that can be measured.
pub(super) struct Plan<'a> {
    pub files: Vec<(&'a str, Survey)>,
    /// Whether a test that reaches no probe is sure to run nothing that changed.
    pub sees_everything: bool,
    pub unmeasured: Vec<String>,
}

impl<'a> Plan<'a> {
    pub fn of(inputs: &Inputs, change: &Change<'a>, evidence: &Evidence) -> Result<Self> {
        let Inputs { repo, policy_commit, .. } = inputs;
        let marks = repo.linguist_marks(policy_commit, change.diff.paths())?;
        let exclusions = Exclusions::new(Paths::default(), marks);
        let merged = MergedLines::find(inputs, change, &evidence.touched.source)?;
        let (mut old, mut files, mut unknown) = (Vec::new(), Vec::new(), Vec::new());
        let (mut sites, mut sees_everything) = (Sites::default(), true);
        let is_source = |file: &&FileDiff| evidence.touched.source.contains(&file.path);
        for file in change.diff.files.iter().filter(is_source) {
            let is_ours = file.content == Content::Text
                && is_code(&file.path)
                && exclusions.by_path(&file.path).is_none()
                && !in_folder_named(&file.path, &SHOWCASES);
            let read = |commit, path: Option<&'a str>| -> Result<Option<(&'a str, String)>> {
                let Some(path) = path.filter(|_| is_ours) else { return Ok(None) };
                let bytes = repo.read(commit, path)?.unwrap_or_default();
                Ok(utf8(&bytes).ok().map(|text| (path, text.to_owned())))
            };
            let (before, after) =
                (read(change.base, file.old_path())?, read(change.head, file.new_path())?);
            // The header is read from the old version, so that adding one cannot hide an edit.
            let is_generated =
                |(path, text): &(&str, String)| exclusions.has_generated_header(path, text);
            if !is_ours || before.as_ref().or(after.as_ref()).is_some_and(is_generated) {
                sees_everything = false;
                continue;
            }
            let (removed, mut added) = changed_lines(file);
            merged.take_out(&file.path, &mut added.own);
            let mut survey = |version: Option<(&'a str, String)>, lines| {
                version.and_then(|(path, text)| {
                    Some((path, Survey::of(path, &text, lines, &mut sites)?))
                })
            };
            let (before, after) = (survey(before, &removed), survey(after, &added));
            sees_everything &=
                is_all_seen(before.as_ref().map(|it| &it.1), after.as_ref().map(|it| &it.1));
            match &after {
                Some((_, survey)) => unknown.extend_from_slice(&survey.unmeasurable),
                None => unknown.extend((!added.own.is_empty()).then(|| file.path.clone())),
            }
            old.extend(before);
            files.extend(after);
        }
        drop_carried_over(&old, &mut files);
        files.retain(|(_, survey)| !survey.functions.is_empty());
        excuse_what_no_suite_covers(&mut files, evidence);

        let note = |names: &[String]| format!("Coverage of {} cannot be measured.", some_of(names));
        let unmeasured = Vec::from_iter((!unknown.is_empty()).then(|| note(&unknown)));
        Ok(Self { files, sees_everything, unmeasured })
    }

    pub fn is_empty(&self) -> bool {
        self.files.iter().all(|(_, survey)| survey.statements.is_empty())
    }

    /// The files with their probes and mutants, which record in `folder`.
    pub fn edits(&self, folder: &Path) -> Vec<Edit> {
        let folder = serde_json::json!(folder.to_string_lossy()).to_string();
        let placed = |wrap: &Wrap| Wrap {
            before: wrap.before.replace("FOLDER", &folder),
            after: wrap.after.replace("FOLDER", &folder),
            range: wrap.range.clone(),
        };
        let edit = |(path, survey): &(&str, Survey)| {
            let equipment = Vec::from_iter(survey.equipment.iter().map(placed));
            let content = rewritten(&survey.source, equipment.iter().chain(survey.wraps()));
            Edit::Write { path: (*path).to_owned(), content: content.into_bytes() }
        };
        self.files.iter().map(edit).collect()
    }

    /// Takes out the mutants on the lines of `errors`, or all if none is on such a line. Returns
    /// how many that was.
    pub fn drop_mutants(&mut self, errors: &[LoadError]) -> usize {
        let places = errors.iter().filter_map(|error| error.file.as_deref().zip(error.line));
        let places = BTreeSet::from_iter(places);
        let mut drop_where = |is_broken: &dyn Fn(&str, u32) -> bool| -> usize {
            let files = self.files.iter_mut();
            files.map(|(path, survey)| survey.drop_mutants(|line| is_broken(path, line))).sum()
        };
        match drop_where(&|path, line| places.contains(&(path, line))) {
            0 => drop_where(&|_, _| true),
            dropped => dropped,
        }
    }
}

/// The lines that the change concerns in the old version of a file, and in the new.
fn changed_lines(file: &FileDiff) -> (ChangedLines, ChangedLines) {
    let [mut old, mut new] = <[ChangedLines; 2]>::default();
    old.own.extend(file.removed().map(|(line, _)| line));
    new.own.extend(file.added().map(|(line, _)| line));
    let mut last_kept = 0;
    for line in file.lines() {
        match line.new {
            Some(number) => last_kept = number,
            None => _ = new.beside.insert(last_kept),
        }
    }
    (old, new)
}

/// Whether all that changed in a file is inside functions that now have a probe.
fn is_all_seen(before: Option<&Survey>, after: Option<&Survey>) -> bool {
    let Some(after) = after.filter(|after| !after.has_unprobed_changes) else { return false };
    let names = BTreeSet::from_iter(after.functions.iter().map(|function| &function.name));
    before.is_none_or(|before| {
        !before.has_unprobed_changes && before.functions.iter().all(|it| names.contains(&it.name))
    })
}

/// A test cannot be asked for where the suite has none in the file's language, or never builds it.
fn excuse_what_no_suite_covers(files: &mut [(&str, Survey)], evidence: &Evidence) {
    let language = |path: &str| language_of(path).map(|language| language.name());
    let head = evidence.results();
    let homes = head.all().map(|test| test.file.as_deref().unwrap_or(test.id.container()));
    let tested = BTreeSet::from_iter(homes.filter_map(language));
    for (path, survey) in files {
        let is_excused = language(path).is_none_or(|name| !tested.contains(name))
            || survey.kinds.build_chooses_files && evidence.unloaded.contains(*path)
            || in_folder_named(path, &CHORE_FOLDERS)
            || !path.contains('/')
                && (CHORE_FILES.contains(&stem(path)) || path.contains(".config."))
            || has_word(path, &ELSEWHERE);
        survey.statements.iter_mut().for_each(|statement| statement.is_excused |= is_excused);
    }
}
