//! Answers a maintainer's question about a change.

use anyhow::Result;

use super::{
    dispatch::{Dispatcher, agents_for},
    instructions,
    run::Run,
};
use crate::{
    agent::{self, Intent, Note, listed_bytes},
    domain::{critique::reading, finding::Finding, id::Sha, request::Request, role::Role},
};

pub struct Question<'a> {
    pub base: &'a Sha,
    pub head: &'a Sha,
    pub title: &'a str,
    pub background: &'a [Note],
    /// The finding that the question is about, if any.
    pub finding: Option<&'a Finding>,
    /// Earlier comments, oldest first, each labelled with its author.
    pub thread: &'a [Note],
    /// The question. If it is blank, the model explains the finding.
    pub text: &'a str,
}

/// Returns the answer in Markdown, or the reason why there is none.
pub fn answer(run: &Run, question: &Question) -> Result<Result<String, String>> {
    let asked = question.finding.filter(|_| question.text.is_empty()).map(|it| it.title.as_str());
    run.shared.listing.name("question", asked.unwrap_or(question.text));
    let agents = match agents_for(run) {
        Ok(agents) => agents,
        Err(no_model) => return Ok(Err(no_model.reason())),
    };
    let diff = run.repo().diff(question.base, question.head)?;
    let about = question.finding.and_then(|finding| diff.file(finding.path.as_deref()?));
    let files = about.map_or_else(|| diff.files.iter().collect(), |file| vec![file]);
    let (batches, _) = reading::batches(files, agents.batch_bytes(), listed_bytes);
    let files: Vec<_> = batches.iter().take(1).flatten().map(AsRef::as_ref).collect();
    let paths: Vec<_> = files.iter().map(|file| file.path.as_str()).collect();

    let request = Request::describing(question.title);
    let input = agent::Question {
        intent: Intent {
            request: &request,
            background: question.background,
            commits: "",
            targets: &[],
        },
        instructions: &instructions::for_paths(run, &paths)?,
        files: &files,
        finding: question.finding,
        thread: question.thread,
        text: question.text,
    };
    let dispatcher = Dispatcher { run, agents, triage: None, both_sides: None };
    let worktree = dispatcher.checkout(question.head)?;
    let answer = dispatcher
        .ask(Role::Explainer, "answer", &worktree, |context| agents.explain(context, &input))?;
    Ok(answer.map_err(|fault| fault.to_string()))
}
