//! What became of each review thread: at the gate, and in the thread once the change is pushed.

use crate::{
    domain::{
        id::Sha,
        receipt::Receipt,
        repair::comments::{LeftOut, NoThreads, Outcome, Seen, State, Thread, outcomes},
        text::{one_line, shortened, some_of},
    },
    render::comment::{Links, Markdown, counted, markdown::md},
};

/// Leaves room in the comment for the checks and the diff.
const MAX_TABLE_BYTES: usize = 45_000;
const MAX_ASKED_CHARS: usize = 80;

pub fn table(links: &Links, receipt: &Receipt) -> Markdown {
    let Some(review) = &receipt.request.review else { return Markdown::default() };
    let rows = outcomes(receipt).into_iter().map(|outcome| {
        let verdict = match outcome.state {
            State::Changed => md!("✅ Changed."),
            State::Unclear => md!("❔ Unclear."),
            State::NotDone => md!("❌ Not done."),
        };
        let thread = outcome.thread;
        [link(links, review.pull_request, thread), asked(thread), explained(verdict, &outcome)]
    });
    let table = Markdown::table([md!("Thread"), md!("Asks"), md!("Result")], rows);
    Markdown::blocks([table.cut(MAX_TABLE_BYTES), unadopted(links, review.unadopted)])
}

/// Our reply in a thread, after `commit` was pushed.
pub fn answer(links: &Links, commit: &Sha, outcome: &Outcome) -> Markdown {
    let commit = links.commit(commit);
    let verdict = match outcome.state {
        State::Changed => md!("**Changed in {}.**", commit),
        State::Unclear => md!("**Please check whether {} covers this.**", commit),
        State::NotDone => md!("**Not done in {}.**", commit),
    };
    explained(verdict, outcome)
}

pub fn why_and_next(links: &Links, why: &NoThreads) -> (Markdown, Markdown) {
    let instead = md!("For any other change, comment {}.", links.command("atlas <request>"));
    match why {
        NoThreads::This(LeftOut::Edited) => (
            md!("This thread was edited after your comment, so nothing was done."),
            md!("Read it again, then post the same comment again."),
        ),
        NoThreads::This(_) => (md!("This thread asks for no change."), instead),
        NoThreads::Open { unadopted: others, answered } => {
            let waiting = match answered {
                0 => Markdown::default(),
                count => md!("Already answered with a commit: {}.", counted(*count, "thread")),
            };
            (
                md!(
                    "Nothing to fix: no thread or review by someone with write permission waits for a change."
                ),
                Markdown::join([waiting, unadopted(links, *others), instead], " "),
            )
        }
    }
}

fn unadopted(links: &Links, count: usize) -> Markdown {
    if count == 0 {
        return Markdown::default();
    }
    let (threads, fix) = (counted(count, "thread"), links.command("fix"));
    md!(
        "Left alone: {} from bots or people without write permission. To have one acted on, \
         comment {} in it.",
        threads,
        fix
    )
}

fn link(links: &Links, pull_request: u64, thread: &Thread) -> Markdown {
    let (label, anchor) = match &thread.place {
        Some(place) => (Markdown::code(&place.label()), "discussion_r"),
        None => (md!("Review"), "pullrequestreview-"),
    };
    Markdown::link(&label, &format!("{}/pull/{pull_request}#{anchor}{}", links.url, thread.id))
}

fn asked(thread: &Thread) -> Markdown {
    let by = thread.words.first().map_or("", |words| &words.by);
    let said = match one_line(&thread.prose()) {
        said if said.is_empty() => md!("a suggestion"),
        said => Markdown::text(&shortened(&said, MAX_ASKED_CHARS)),
    };
    md!("{}: {}", Markdown::code(by), said)
}

/// `verdict`, then what the diff shows, and last what the coder says.
fn explained(verdict: Markdown, outcome: &Outcome) -> Markdown {
    let files = |paths: &[&str]| Markdown::text(&some_of(paths));
    let shown = match &outcome.seen {
        Seen::Suggestion => md!("The suggestion is applied."),
        // Its lines changed for another thread's sake.
        Seen::Lines | Seen::Files(_) if outcome.state == State::NotDone => Markdown::default(),
        Seen::Lines if outcome.thread.suggestion().is_some_and(|it| !it.is_empty()) => {
            md!("The diff edits this place, though not word for word as suggested.")
        }
        Seen::Lines => md!("The diff edits this place."),
        Seen::Files(paths) => md!("The diff edits {}.", files(paths)),
        Seen::Elsewhere => md!("The diff edits this file, but not these lines."),
        Seen::Unplaced(paths) => {
            md!("The thread names no lines, and the diff edits {}.", files(paths))
        }
        Seen::OtherFiles(paths) => md!("The diff edits {}, but not this file.", files(paths)),
        Seen::SameBehaviour => {
            md!("The thread asks for a change in behaviour, and the diff makes none.")
        }
        Seen::Nothing => md!("The diff has no edit for it."),
    };
    let account = match outcome.account {
        Some(account) => md!("The coder, a model, says: {}", Markdown::text(account)),
        None if outcome.state == State::NotDone => md!("The coder, a model, gave no reason."),
        None => Markdown::default(),
    };
    Markdown::join([verdict, shown, account], " ")
}
