//! Short answers to commands. A refusal says why, and what to type next.

use pulldown_cmark::{Event, Parser, Tag};

use super::{Links, Markdown, counted, markdown::md, record, repair, short_list};
use crate::domain::{
    conversation::{
        manual::{self, COMMANDS},
        refusal::{Refusal, Waiting},
        review_state::ReviewState,
    },
    finding::Dismissal,
    id::Sha,
    proposal::LIFETIME,
    verdict::Verdict,
};

pub fn help(links: &Links) -> Markdown {
    let rows = COMMANDS.iter().map(|entry| {
        [links.command(entry.usage), Markdown::text(entry.effect), links.command(entry.example)]
    });
    Markdown::blocks([
        md!("Start a line of a comment with one of these commands. All but `status` and `help` \
             need write permission."),
        Markdown::table([md!("Command"), md!("Effect"), md!("Example")], rows),
        md!("Text that opens with a verb (“please add…”) is a request, and a question gets an \
             answer. A request can end with `verify_cmd:` (the test command), `success:` \
             (criteria), `scope:` (the paths that may change), `kind:` (such as `bugfix`), \
             `rewrite_tests:` (the test files whose assertions may change) and `tasks:` (a \
             committed checklist)."),
        md!("A **finding** is a problem that a review reports. A **proposal** is a commit that \
             atlasbot wrote, and pushes only once you approve it. The **critics** are models that \
             read a change, and the **coder** is the model that writes one."),
    ])
}

/// The answer to `status` on a pull request or an issue.
pub struct StatusComment<'a> {
    /// The head to be reviewed. An issue has none.
    pub head: Option<&'a Sha>,
    pub review_state: Option<&'a ReviewState>,
    pub proposal: Option<Waiting>,
    pub run: Option<RunStatus>,
}

pub enum RunStatus {
    WaitsForCommand,
    WaitsForApproval(Waiting),
    /// The run is in progress or was stopped. The text is its history, read from the ledger.
    Unfinished(String),
}

impl StatusComment<'_> {
    pub fn text(&self, links: &Links) -> Markdown {
        let review = self.head.map(|head| md!("**Review:** {}", self.review(links, head)));
        let proposal = match &self.proposal {
            None => md!("none is waiting."),
            Some(waiting) => {
                md!("`{}` waits for approval: {}", waiting.id, links.approval(waiting))
            }
        };
        let run = self.run.as_ref().map(|run| match run {
            RunStatus::WaitsForCommand => {
                md!("it waits for you to comment {}", links.command("verify_cmd: <command>"))
            }
            RunStatus::WaitsForApproval(plan) => {
                md!("its plan waits for approval: {}", links.approval(plan))
            }
            RunStatus::Unfinished(_) => {
                md!("unfinished. If it was stopped, comment {}.", links.command("resume"))
            }
        });
        let ledger = match &self.run {
            Some(RunStatus::Unfinished(account)) => Markdown::fence("text", account),
            _ => Markdown::default(),
        };
        let lines = [
            review,
            Some(md!("**Proposal:** {}", proposal)),
            run.map(|run| md!("**Run:** {}", run)),
        ];
        Markdown::blocks([
            Markdown::list(lines.into_iter().flatten()),
            Markdown::fold(&md!("So far"), &ledger),
        ])
    }

    fn review(&self, links: &Links, head: &Sha) -> Markdown {
        let Some(review_state) = self.review_state else {
            return md!("none yet. To start one, comment {}.", links.command("review"));
        };
        let blocking = review_state.open.iter().filter(|finding| finding.blocks()).count();
        let stale = match review_state.head == *head {
            true => Markdown::default(),
            false => md!(" The branch has moved since; comment {}.", links.command("review")),
        };
        let (badge, at) = (record::badge(review_state.verdict()), links.commit(&review_state.head));
        let open = counted(review_state.open.len(), "open finding");
        md!("{} at {}, with {} ({} blocking).{}", badge, at, open, blocking, stale)
    }
}

pub fn answer(text: &str) -> Markdown {
    Markdown::blocks([
        Markdown::prose(text),
        md!("<sub>A model's answer. Nothing was run or changed.</sub>"),
    ])
}

pub fn dismissed(dismissal: &Dismissal) -> Markdown {
    md!(
        "**Dismissed `{}`** at the request of {}. It stays dismissed until its code changes.",
        dismissal.finding.id,
        Markdown::code(&dismissal.by)
    )
}

/// A kind of pull request that is not reviewed until someone asks.
#[derive(Debug, Clone, Copy)]
pub enum Unasked {
    Draft,
    Bot,
}

impl Unasked {
    /// The check run's title, as plain text.
    pub fn title(self) -> &'static str {
        match self {
            Self::Draft => "UNVERIFIED: this draft has not been reviewed",
            Self::Bot => "UNVERIFIED: this bot's pull request has not been reviewed",
        }
    }

    pub fn text(self, links: &Links) -> Markdown {
        let review = links.command("review");
        let next = match self {
            Self::Draft => md!(
                "Mark this draft as ready, or comment {}. To have every draft reviewed, set `review.drafts = true`.",
                review
            ),
            Self::Bot => md!(
                "Comment {}. To have every bot's pull request reviewed, set `review.bots = true`.",
                review
            ),
        };
        md!("**{}: nothing has been reviewed.** {}", record::badge(Verdict::Incomplete), next)
    }
}

pub fn reviewing(head: &Sha) -> Markdown {
    md!("Reviewing {}.", Markdown::code(head.short()))
}

pub fn stopped() -> Markdown {
    md!("This review was stopped before it finished, so it gives no verdict.")
}

/// Reports an error by its first line. The rest of it is in the log.
pub fn fault(cause: &str) -> Markdown {
    let cause = Markdown::text(cause.lines().next().unwrap_or_default().trim_end_matches('.'));
    md!(
        "**❔ UNVERIFIED: atlasbot could not finish:** {}. Once the cause is fixed, try again.",
        cause
    )
}

/// A short answer on one line and without its markup, for a log.
pub fn plain(text: &Markdown) -> String {
    let piece = |event| match event {
        Event::Text(text) => text.into_string(),
        Event::Code(code) => format!("`{code}`"),
        Event::SoftBreak | Event::Start(Tag::Item) => " ".to_owned(),
        _ => String::new(),
    };
    Parser::new(text.as_str()).map(piece).collect()
}

pub fn refusal(links: &Links, refusal: &Refusal) -> Markdown {
    let (why, next) = why_and_next(links, refusal);
    md!("**{}** {}", why, next)
}

fn why_and_next(links: &Links, refusal: &Refusal) -> (Markdown, Markdown) {
    let comment = |command: &str| md!("Comment {}.", links.command(command));
    let to_push = |waiting: &Waiting| {
        md!("To approve the waiting proposal, comment {}", links.approval(waiting))
    };
    let afresh = || md!("To ask for a new proposal, comment {}.", links.command("atlas <request>"));
    let reason = |text: &str| md!("The reason: {}.", Markdown::text(text.trim_end_matches('.')));
    match refusal {
        Refusal::NotAWriter => (
            md!("That needs write permission on this repository."),
            md!(
                "Ask a maintainer, or comment {} or {}.",
                links.command("status"),
                links.command("help")
            ),
        ),
        Refusal::PermissionUnknown => (
            md!("GitHub did not confirm your permission, so nothing was done."),
            md!("Post the same comment again."),
        ),
        Refusal::NotAPullRequest => (
            md!("That works only on a pull request."),
            md!("To have atlasbot open one, comment {}.", links.command("atlas")),
        ),
        Refusal::Closed => {
            (md!("This pull request or issue is closed."), md!("Reopen it, then comment again."))
        }
        Refusal::UnseenCode => (
            md!("The fork was pushed to after your comment, so nothing was done."),
            md!("Look at the new code, then post the same comment again."),
        ),
        Refusal::NotServed(text) => (md!("This service declined the request."), reason(text)),
        Refusal::NearMiss(word) => {
            let usage = manual::find(word).map_or("help", |entry| entry.usage);
            (md!("Nothing was started."), md!("Did you mean {}?", links.command(usage)))
        }
        Refusal::BadRequest(text) => (md!("That request cannot be read."), reason(text)),
        Refusal::BadSettings(text) => {
            (md!("Nothing was run: the settings on the target branch are wrong."), reason(text))
        }
        Refusal::CannotPause(text) => (
            md!(
                "The run has to wait for you, but could not be stored. The token needs `contents: write`."
            ),
            reason(text),
        ),
        Refusal::NothingAsked => (
            md!("No run is waiting for a test command."),
            comment("atlas <request> verify_cmd: <command>"),
        ),
        Refusal::NothingRunning => {
            (md!("Nothing is running, so there is nothing to cancel."), comment("status"))
        }
        Refusal::NothingToResume => (
            md!("No run is stored that could be resumed."),
            md!("To start again, comment {}.", links.command("atlas <request>")),
        ),
        Refusal::NoModel(text) => (md!("No model was able to handle the request."), reason(text)),
        Refusal::NoMerge(why) => repair::conflicts::refusal(links, why),
        Refusal::NotApplied(why) => super::advice::refusal(links, why),
        Refusal::Ci(why) => repair::ci::refusal(links, why),

        Refusal::NoProposal => (md!("No proposal is waiting, so nothing was pushed."), afresh()),
        Refusal::NameTheProposal(waiting) => (
            md!(
                "Nothing was pushed: an approval must name the waiting proposal, with no other text."
            ),
            to_push(waiting),
        ),
        Refusal::OtherProposal(waiting) => (
            md!("Nothing was withdrawn: the waiting proposal is `{}`.", waiting.id),
            comment(&format!("reject {}", waiting.id)),
        ),
        Refusal::OlderThanProposal(waiting) => {
            (md!("Nothing was done: that comment is older than the proposal."), to_push(waiting))
        }
        Refusal::Unverified(id) => (
            md!("Nothing was pushed: proposal `{}` is UNVERIFIED.", id),
            md!(
                "Comment {}, or to push it anyway, {}",
                links.command("revise <feedback>"),
                links.approval(&Waiting { id: id.clone(), verified: false })
            ),
        ),
        Refusal::Expired(id) => {
            let days = LIFETIME.as_hours().unsigned_abs() / 24;
            (md!("Nothing was pushed: proposal `{}` expired after {} days.", id, days), afresh())
        }
        Refusal::AlreadyPushed(id) => (
            md!("Proposal `{}` is already on the branch.", id),
            md!("There is nothing more to do."),
        ),
        Refusal::Conflict { id, paths } => {
            let paths =
                Markdown::join(paths.iter().take(10).map(|path| Markdown::code(path)), ", ");
            (
                md!(
                    "Nothing was pushed: the branch moved, and proposal `{}` is now in conflict with it.",
                    id
                ),
                md!(
                    "Both changed {}. To have it made again on the new head, comment {}.",
                    paths,
                    links.command("revise <feedback>")
                ),
            )
        }

        Refusal::NothingToFix => (
            md!("No blocking finding is open."),
            md!("For any other change, comment {}.", links.command("atlas <request>")),
        ),
        Refusal::WhichFinding { command, open } => {
            let reason = if *command == "dismiss" { " <reason>" } else { "" };
            let lines = open.iter().map(|(id, title)| {
                md!(
                    "{} for {}",
                    links.command(&format!("{command} {id}{reason}")),
                    Markdown::text(title)
                )
            });
            (md!("Which finding?"), md!("Comment one of:\n\n{}", short_list(lines, 20)))
        }
        Refusal::AlreadyFixed => (
            md!("Nothing is left to fix: the reproducers pass by now."),
            md!("To close their findings, comment {}.", links.command("sweep")),
        ),
        Refusal::NotOpen => (
            md!("No such finding is open."),
            md!(
                "The summary lists the open findings. For a change, comment {}.",
                links.command("atlas <request>")
            ),
        ),
        Refusal::NoThreads(why) => repair::comments::why_and_next(links, why),
        Refusal::Uncoverable(why) => repair::coverage::why_and_next(links, why),
        Refusal::FailingTest => (
            md!("A failing test or build cannot be dismissed."),
            md!("Push a fix, or comment {}.", links.command("fix")),
        ),
    }
}
