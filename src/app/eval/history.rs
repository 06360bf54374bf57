//! `atlasbot eval DIR --from-history`: builds cases from the repository's own past bugs.

use std::{collections::BTreeMap, fs, io::ErrorKind, path::Path, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::cases::{self, FILE};
use crate::{
    app::{
        Exit,
        cli::{EvalArgs, Format},
        console,
        context::AppContext,
    },
    domain::{
        eval::{Case, Expected, SCHEMA},
        id::Sha,
        past_bugs::{PastChange, Skip},
        text::counted,
    },
    git::Repo,
    pipeline::{Engine, Past},
    render::terminal::eval,
};

pub fn build(args: &EvalArgs, engine: &Engine, context: &AppContext) -> Result<Exit> {
    let (repo, EvalArgs { dir, history: limits, output }) =
        (Repo::discover(&context.folder)?, args);
    let time = Duration::from_mins(limits.minutes.into());
    let past =
        Past::open(engine, repo.clone(), limits.last as usize, time, context.cancel.clone())?;
    make_empty(dir)?;
    if repo.is_shallow_clone() {
        console::note("this clone is shallow; `git fetch --unshallow` brings older bugs in reach");
    }
    let (style, fixes) = (console::style(), past.fixes()?);
    let mut reports = Vec::new();
    let mut report = |line: String, detail: Value| {
        reports.push(detail);
        if output.format == Format::Text { console::print(&line) } else { Ok(()) }
    };

    let mut bugs = BTreeMap::<Sha, Vec<Expected>>::new();
    // These commits give no case with a bug, but they are not clean either.
    let mut unplaced = Vec::new();
    for (number, fix) in (1..).zip(&fixes) {
        if bugs.len() == limits.bugs as usize {
            break;
        }
        let (id, subject) = (&fix.commit.id, fix.commit.subject());
        console::relay(&format!("[{number}/{}] {} {subject}\n", fixes.len(), id.short()));
        let bug = match past.trace(fix)? {
            Ok(bug) => bug,
            Err(skip) => {
                let detail = json!({ "fix": id, "skipped": skip.to_string() });
                report(eval::skipped(style, &fix.commit, &skip), detail)?;
                if skip == Skip::OutOfTime {
                    console::note("the search has stopped; `--minutes` gives it more time");
                    break;
                }
                if let Skip::Unplaced(commit) = skip {
                    unplaced.push(commit);
                }
                continue;
            }
        };
        let commit = &bug.change.commit.id;
        let faults = bugs.entry(commit.clone()).or_default();
        if !faults.iter().any(|it| (&it.path, it.lines) == (&bug.expected.path, bug.expected.lines))
        {
            faults.push(bug.expected.clone());
        }
        write(&repo, dir, &bug.change, faults.clone())?;
        let detail =
            json!({ "case": commit.short(), "commit": commit, "fix": id, "test": bug.test });
        report(eval::bug(style, &fix.commit, &bug), detail)?;
    }
    let clean = past.clean_changes(bugs.len(), &Vec::from_iter(bugs.keys().chain(&unplaced)))?;
    for change @ PastChange { commit, .. } in &clean {
        write(&repo, dir, change, Vec::new())?;
        report(
            eval::clean(style, commit),
            json!({ "case": commit.id.short(), "commit": commit.id }),
        )?;
    }

    let (buggy, clean) = (bugs.len(), clean.len());
    let searched = counted(past.commit_count(), "commit");
    match output.format {
        Format::Json => console::print_json(
            &json!({ "schema": SCHEMA, "buggy": buggy, "clean": clean, "commits": reports }),
        )?,
        Format::Text if buggy == 0 => console::say(&format!(
            "No case was built: no bug was traced from the last {searched}, which hold {} with \
             tests. `--last` looks further back.",
            counted(fixes.len(), "possible repair"),
        ))?,
        Format::Text => console::say(&format!(
            "\nBuilt {} from the last {searched}: {buggy} with a bug and {clean} clean. \
             `atlasbot eval {}` scores a model on them.",
            counted(buggy + clean, "case"),
            dir.display(),
        ))?,
    }
    Ok(if buggy == 0 { Exit::Failure } else { Exit::Success })
}

/// Old cases among new ones would be scored with them, and other files must not be overwritten.
fn make_empty(dir: &Path) -> Result<()> {
    let name = dir.display();
    match fs::read_dir(dir).map(|mut entries| entries.next().is_none()) {
        Ok(is_empty) => ensure!(is_empty, "{name} is not empty; name a new or an empty folder"),
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        Err(error) => bail!("cannot put cases into {name}: {error}"),
    }
    fs::create_dir_all(dir).with_context(|| format!("cannot make {name}"))
}

/// Writes the case for `change`. Its labels come last, so that half a case is never scored.
fn write(repo: &Repo, dir: &Path, change: &PastChange, expected: Vec<Expected>) -> Result<()> {
    let folder = dir.join(change.commit.id.short());
    let removed = cases::write_files(repo, change, &folder)?;
    let case = toml::to_string(&Case::from_history(&change.commit, removed, expected))?;
    fs::write(folder.join(FILE), case).with_context(|| format!("cannot write {}", folder.display()))
}
