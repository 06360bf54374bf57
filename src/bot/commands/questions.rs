//! `explain` and plain questions, which a model answers without changing anything.

use anyhow::Context as _;

use super::findings::{one_finding, pointed_at};
use crate::{
    bot::{context::EventContext, job::Job, run_inputs},
    domain::{
        conversation::{marker::is_marked, refusal::Refusal},
        finding::Finding,
        id::FindingId,
        run_state::RunState,
    },
    gate::Flow,
    github::{self, ReviewComment},
    pipeline::{self, Note, Question, Run},
    render::comment::{Markdown, reply},
};

/// How many of a thread's latest comments go along with a question.
const THREAD_CONTEXT: usize = 10;

pub(super) fn explain(job: &Job, id: Option<&FindingId>, question: &str) -> Flow<Markdown> {
    if id.is_none() && !question.is_empty() {
        return ask(job, &format!("Explain {question}"));
    }
    answer(job, Some(&one_finding(job.context, id, "explain")?), question)
}

pub(super) fn ask(job: &Job, question: &str) -> Flow<Markdown> {
    let ids = pointed_at(job.context, None)?.unwrap_or_default();
    let state = job.context.conversation.review_state()?;
    let finding = state.as_ref().and_then(|state| ids.iter().find_map(|id| state.finding(id)));
    answer(job, finding, question)
}

pub(super) fn answer(job: &Job, finding: Option<&Finding>, text: &str) -> Flow<Markdown> {
    run_inputs::check_may_call_a_model(job)?;
    let question = Question {
        base: &job.repo.merge_base(&job.tip, &job.head)?,
        head: &job.head,
        title: &job.topic.title,
        background: &run_inputs::background(job),
        finding,
        thread: &thread_so_far(job.context)?,
        text,
    };
    let engine = job.context.engine;
    let run = Run::begin(engine, run_inputs::start(job))?;
    let answer = pipeline::answer(&run, &question).with_context(|| format!("run {}", run.id()))?;
    let (store, error) = (engine.store(), answer.as_ref().err().map(|why| engine.scrub(why)));
    let state = if error.is_some() { RunState::Failed } else { RunState::Answered };
    store.note_end(run.id(), state, error.as_deref());
    let text = reply::answer(&engine.scrub(&answer.map_err(Refusal::NoModel)?));
    store.note_comment(run.id(), text.as_str());
    Ok(text)
}

fn thread_so_far(context: &EventContext) -> github::Result<Vec<Note>> {
    let Some(first) = context.task.thread() else { return Ok(Vec::new()) };
    let mut comments = context.client.review_comments(context.number)?;
    comments.retain(|comment| comment.thread_start() == first);
    Ok(comments.iter().skip(comments.len().saturating_sub(THREAD_CONTEXT)).map(note).collect())
}

fn note(comment: &ReviewComment) -> Note {
    let author = comment.author.as_ref().map_or("someone".to_owned(), ToString::to_string);
    let lines = Vec::from_iter(comment.body.lines().skip(usize::from(is_marked(&comment.body))));
    let place =
        comment.line.map_or(comment.path.clone(), |line| format!("{}:{line}", comment.path));
    Note::new(format!("a comment by {author}"), format!("On {place}:\n{}", lines.join("\n")))
}
