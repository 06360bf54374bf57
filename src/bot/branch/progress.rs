//! The comment that shows a run going on, edited at a pace that GitHub's limits allow.

use std::{
    sync::{
        Arc,
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use tokio_util::sync::CancellationToken;

use crate::{
    bot::{conversation::Conversation, job::Job},
    domain::{
        conversation::marker::ProgressMarker,
        id::{ProposalId, RunId},
        progress::{Progress, Watcher},
        stage::Stage,
    },
    gate::Flow,
    github::CommentId,
    render::comment::{
        Body, Links,
        progress::{Phase, ProgressView},
    },
};

/// The pause between edits doubles from the first to the last. GitHub allows 500 writes an hour.
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LAST_PAUSE: Duration = Duration::from_secs(60);

enum Update {
    Progress(Progress),
    Over(Phase),
}

/// Does `work` with a watcher that keeps the comment up to date. `plan` is the one approved.
pub(super) fn shown_during<T>(
    job: &Job,
    run: &RunId,
    plan: Option<ProposalId>,
    work: impl FnOnce(Watcher) -> Flow<T>,
) -> Flow<T> {
    let (context, attempt) = (job.context, job.context.attempt);
    let to = context.task.cause.clone();
    let earlier = context.conversation.progress_markers()?.into_iter().rfind(|(_, it)| it.to == to);
    let workflow_run = attempt.workflow_run;
    let writer = ProgressWriter {
        conversation: Conversation::new(context.client, context.number),
        links: &job.links,
        interrupted: &attempt.interrupted,
        marker: ProgressMarker { to, run: run.clone(), workflow_run, plan, ended: false },
        comment: earlier.map(|(id, _)| id),
    };

    let (sender, updates) = mpsc::channel();
    let (forward, observer) = (sender.clone(), attempt.progress.clone());
    let watcher: Watcher = Arc::new(move |progress| {
        observer(progress.clone());
        // The writer may have gone, and the run goes on without it.
        let _ = forward.send(Update::Progress(progress));
    });
    // The sender is moved in, so that the writer stops even if `work` panics.
    thread::scope(move |scope| {
        scope.spawn(move || writer.follow(&updates));
        let result = work(watcher);
        let _ =
            sender.send(Update::Over(if result.is_ok() { Phase::Ended } else { Phase::Stopped }));
        drop(sender);
        result
    })
}

struct ProgressWriter<'a> {
    conversation: Conversation<'a>,
    links: &'a Links,
    interrupted: &'a CancellationToken,
    marker: ProgressMarker,
    comment: Option<CommentId>,
}

impl ProgressWriter<'_> {
    fn follow(mut self, updates: &Receiver<Update>) {
        let (mut view, mut shown) = (None::<ProgressView>, None);
        let (mut due, mut pause) = (Instant::now(), FIRST_PAUSE);
        let ending = loop {
            if view != shown && due <= Instant::now() {
                self.write(view.as_ref());
                shown.clone_from(&view);
                (due, pause) = (Instant::now() + pause, LAST_PAUSE.min(pause * 2));
            }
            let wait = if view == shown {
                LAST_PAUSE
            } else {
                due.saturating_duration_since(Instant::now())
            };
            match (updates.recv_timeout(wait), &mut view) {
                (Ok(Update::Over(phase)), _) => break phase,
                (Err(RecvTimeoutError::Disconnected), _) => break Phase::Stopped,
                // A run that ends before a model is asked needs no comment but its answer.
                (
                    Ok(Update::Progress(Progress::Stage(
                        stage @ (Stage::Grounded | Stage::Decomposed),
                    ))),
                    None,
                ) => {
                    view = Some(ProgressView { phase: Phase::In(stage), nodes: Vec::new() });
                }
                (Ok(Update::Progress(Progress::Stage(stage))), Some(view)) => {
                    view.phase = Phase::In(stage)
                }
                (Ok(Update::Progress(Progress::Nodes(nodes))), Some(view)) => view.nodes = nodes,
                _ => {}
            }
        };
        self.marker.ended = true;
        self.write(view.map(|view| ProgressView { phase: ending, ..view }).as_ref());
    }

    /// Progress is a courtesy: failing to show it stops nothing.
    fn write(&mut self, view: Option<&ProgressView>) {
        let Some(view) = view.filter(|_| !self.interrupted.is_cancelled()) else { return };
        let body = Body::new(&self.marker, view.text(self.links, self.marker.workflow_run));
        match self.conversation.put(self.comment, &body) {
            Ok(comment) => self.comment = Some(comment),
            Err(error) => tracing::warn!("{error}"),
        }
    }
}
