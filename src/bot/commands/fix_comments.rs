//! `fix comments`, and `fix` in a thread that is not one of our findings.

use super::requests::start;
use crate::{
    bot::{handled::Handled, job::Job, reviewers::Reviewers},
    domain::{
        conversation::refusal::Refusal,
        repair::comments::{self, LeftOut, NoThreads, Review},
    },
    gate::Flow,
    github::ReviewCommentId,
    pipeline::AtlasOrder,
};

pub(super) fn run(job: Job) -> Flow<Handled> {
    let review = match job.context.task.thread() {
        Some(first) => one_thread(&job, first)?,
        None => all_threads(&job)?,
    };
    let order = AtlasOrder::new(job.head.clone(), comments::request(review));
    start(job, order)
}

fn one_thread(job: &Job, first: ReviewCommentId) -> Flow<Review> {
    let thread = Reviewers::of(job).threads(Some(first))?.pop().unwrap_or(Err(LeftOut::NoRequest));
    let thread = thread.map_err(|why| Refusal::NoThreads(NoThreads::This(why)))?;
    Ok(Review { pull_request: job.topic.number.0, threads: vec![thread], unadopted: 0 })
}

fn all_threads(job: &Job) -> Flow<Review> {
    let mut reviewers = Reviewers::of(job);
    let (mut threads, mut unadopted, mut answered) = (Vec::new(), 0, 0);
    for thread in reviewers.threads(None)? {
        match thread {
            Ok(thread) => {
                // One that we have done stays unresolved until its reviewer has looked.
                let first = Some(ReviewCommentId(thread.id));
                match job.context.conversation.has_answered(&thread.done_cause(), first)? {
                    true => answered += 1,
                    false => threads.push(thread),
                }
            }
            Err(LeftOut::Unadopted | LeftOut::Edited) => unadopted += 1,
            Err(LeftOut::NoRequest) => {}
        }
    }
    threads.extend(reviewers.change_requests()?);
    if threads.is_empty() {
        return Err(Refusal::NoThreads(NoThreads::Open { unadopted, answered }).into());
    }
    Ok(Review { pull_request: job.topic.number.0, threads, unadopted })
}
