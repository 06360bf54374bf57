//! Shows a confirmed failure on the pull request while its review goes on.
//!
//! It goes in the check and in the summary comment, which the finished review writes over. So a
//! pull request gets no more comments than before, and a green review makes no more calls.

use std::{
    panic::resume_unwind,
    sync::{Arc, mpsc},
    thread,
};

use anyhow::Result;

use super::check::{self, Check};
use crate::{
    bot::{conversation::Conversation, job::Job},
    domain::{
        conversation::review_state::{NoReviewYet, ReviewState},
        progress::{Progress, Watcher},
        suite::TestResult,
    },
    github,
    render::comment::{Body, Markdown, failing_tests, reply},
};

/// Does `work` with a watcher that shows its failures. `before` is the state that it began from.
///
/// If `work` fails or is cancelled, no review will write over them, so they are taken back.
pub(super) fn shown_during<T>(
    job: &Job,
    check: &Check,
    before: Option<&ReviewState>,
    work: impl FnOnce(Watcher) -> Result<T>,
) -> Result<T> {
    let (context, links, head) = (job.context, &job.links, &job.head);
    let (client, number, check_run) = (context.client, context.number, check.run.clone().ok());
    let show = move |tests: Vec<TestResult>| {
        let text = failing_tests::text(links, head, &tests);
        let report = check::in_progress(&failing_tests::title(&tests), text.clone());
        let checked = check_run.map_or(Ok(()), |id| client.update_check_run(id, &report));
        let body = summary(before, text);
        let commented = comment(&Conversation::new(client, number), before, &body);
        // This is a courtesy, so failing to show it stops nothing.
        for error in [checked, commented].into_iter().filter_map(Result::err) {
            tracing::warn!("{error}");
        }
        body
    };

    let (sender, news) = mpsc::channel();
    let (forward, observer) = (sender.clone(), context.attempt.progress.clone());
    let watcher: Watcher = Arc::new(move |progress| {
        if let Progress::TestsFail(tests) = &progress {
            let _ = forward.send(Some(tests.clone()));
        }
        observer(progress);
    });
    // The sender is moved in, so that the writer stops even if `work` panics.
    thread::scope(move |scope| {
        let writer = scope.spawn(move || news.recv().ok().flatten().map(show));
        let result = work(watcher);
        let _ = sender.send(None);
        if let Some(shown) = writer.join().unwrap_or_else(|panic| resume_unwind(panic)) {
            if result.is_err()
                && let Err(error) = take_back(&Conversation::new(client, number), before, &shown)
            {
                tracing::warn!("{error}");
            }
            context.conversation.refresh();
        }
        result
    })
}

/// Replaces the summary's text and keeps its state, unless another job has written it meanwhile.
fn comment(
    conversation: &Conversation,
    before: Option<&ReviewState>,
    body: &Body,
) -> github::Result<()> {
    if conversation.review_state()?.as_ref() != before {
        return Ok(());
    }
    conversation.put_summary(body)
}

/// Says that the review stopped, if the summary is still the one that was `shown`.
fn take_back(
    conversation: &Conversation,
    before: Option<&ReviewState>,
    shown: &Body,
) -> github::Result<()> {
    if conversation.summary()?.is_some_and(|it| it.body.trim() == shown.as_str().trim()) {
        conversation.put_summary(&summary(before, reply::stopped()))?;
    }
    Ok(())
}

fn summary(before: Option<&ReviewState>, text: Markdown) -> Body {
    match before {
        Some(state) => Body::new(state, text),
        None => Body::new(&NoReviewYet, text),
    }
}
