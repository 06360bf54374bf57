//! `atlasbot eval`: reviews labelled changes with the configured model, and scores the findings.

mod cases;
mod history;

use std::{collections::BTreeSet, path::Path, sync::Arc};

use anyhow::{Context as _, Result};
use serde_json::{Value, json};
use tempfile::TempDir;

use self::cases::Folder;
use super::{
    Exit,
    cli::{EvalArgs, Format},
    console,
    context::AppContext,
};
use crate::{
    agent::Availability,
    domain::{
        eval::{SCHEMA, Score},
        receipt::Receipt,
        request::Request,
    },
    pipeline::{self, Engine, Note, ReviewParams, Run, Start, Trust},
    render::terminal::eval,
};

pub fn run(args: &EvalArgs, context: &AppContext) -> Result<Exit> {
    if args.history.from_history {
        let (apart, _scratch) = apart(context)?;
        return history::build(args, &apart.engine_with(Availability::Off)?, context);
    }
    let folders = cases::load(&args.dir)?;
    let agents = context.require_agents("eval")?;
    let (apart, scratch) = apart(context)?;
    let engine = apart.engine()?;

    let style = console::style();
    let width = folders.iter().map(|folder| folder.name.chars().count()).max().unwrap_or(0);
    let (mut total, mut details) = (Score::default(), Vec::new());
    for (number, folder) in folders.iter().enumerate() {
        console::relay(&format!("[{}/{}] {}\n", number + 1, folders.len(), folder.name));
        let place = scratch.path().join(number.to_string());
        let receipt =
            review(folder, &place, &engine, context).with_context(|| folder.name.clone())?;
        receipt.gaps.iter().for_each(|gap| console::note(&gap.0));
        let score = folder.case.score(&receipt);
        total = total + score;
        match args.output.format {
            Format::Text => console::print(&eval::case(style, &folder.name, width, &score))?,
            Format::Json => details.push(detail(folder, &receipt, score)),
        }
    }

    match args.output.format {
        Format::Text => {
            let labels = BTreeSet::from_iter(folders.iter().map(|folder| &*folder.case.labels));
            let totals =
                eval::totals(style, &total, folders.len(), &Vec::from_iter(labels).join(", "));
            console::print(&format!("\n{totals}"))?;
        }
        Format::Json => console::print_json(&json!({
            "schema": SCHEMA,
            "model": agents.name(),
            "precision": total.precision(),
            "recall": total.recall(),
            "reproduced": total.share_reproduced(),
            "false_findings": total.false_findings,
            "cost": (total.dollars > 0.0).then_some(total.dollars),
            "total": total,
            "cases": details,
        }))?,
    }
    Ok(if total.incomplete == 0 { Exit::Success } else { Exit::Failure })
}

/// A context with a temporary data folder, which keeps ledgers and caches out of the operator's
/// history.
fn apart(context: &AppContext) -> Result<(AppContext, TempDir)> {
    let scratch = TempDir::with_prefix_in("eval", context.settings.data_dir()?)?;
    let mut apart = context.clone();
    (apart.settings.data_dir, apart.settings.database_url) = (Some(scratch.path().into()), None);
    Ok((apart, scratch))
}

fn review(folder: &Folder, place: &Path, engine: &Engine, context: &AppContext) -> Result<Receipt> {
    let (repo, [base, head]) = folder.commit(place)?;
    let run = Run::begin(
        engine,
        Start {
            repo,
            policy_commit: base.clone(),
            subject: None,
            cause: None,
            memory: Default::default(),
            trust: Trust::Own,
            watcher: Arc::new(drop),
            cancel: context.cancel.clone(),
        },
    )?;
    pipeline::review(
        &run,
        &ReviewParams {
            background: vec![Note::new("the description", &folder.case.description)],
            ..ReviewParams::new(base, head, Request::describing(&folder.case.title))
        },
    )
}

fn detail(folder: &Folder, receipt: &Receipt, score: Score) -> Value {
    json!({
        "name": folder.name,
        "labels": folder.case.labels,
        "score": score,
        "expected": folder.case.expected,
        "findings": receipt.findings,
        "gaps": receipt.gaps,
    })
}
