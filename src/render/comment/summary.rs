//! The summary of a review. It is one comment that is edited in place, and the check run repeats
//! it.

use super::{
    Links, Markdown, advice, counted, expectations, finding::Findings, markdown::md, overview,
    record, repair, section, short_list,
};
use crate::{
    domain::{
        advice::Advice,
        ci::reported::CHECK_FAILS,
        conversation::{marker::Pushed, review_state::ReviewState},
        finding::{Finding, Severity},
        receipt::Receipt,
        verdict::Verdict,
    },
    render::reproduction::dispute,
};

const MAX_LISTED: usize = 50;

/// How the title of a check ends while it waits for `verify.checks`.
pub const WAITING: &str = "waiting for CI";

pub struct Summary<'a> {
    pub links: &'a Links,
    pub receipt: &'a Receipt,
    /// The state before this review, if there was an earlier one.
    pub before: Option<&'a ReviewState>,
    /// Findings that could not be posted in a review, and are therefore shown here in full.
    pub unsaid: &'a [&'a Finding],
    /// The approval that put the reviewed commit on the branch.
    pub pushed: Option<&'a Pushed>,
    /// Whether tests and critics are on hold until a maintainer asks for a review.
    pub held: bool,
    /// Whether the commit is a merge queue's, which no command can act on.
    pub queued: bool,
    /// What GitHub refused while this was being published.
    pub troubles: &'a [String],
    pub advice: Option<&'a Advice>,
}

impl<'a> Summary<'a> {
    /// The summary of a review that has no earlier review or approval to refer to.
    pub fn of(links: &'a Links, receipt: &'a Receipt) -> Self {
        Self {
            links,
            receipt,
            before: None,
            unsaid: &[],
            pushed: None,
            held: false,
            queued: false,
            troubles: &[],
            advice: None,
        }
    }

    /// The check run's title, as plain text.
    pub fn title(&self) -> String {
        let overruled = self.pushed.is_some_and(|pushed| pushed.unverified);
        let suffix = if overruled { " (approved with --unverified)" } else { "" };
        format!("{}: {}{suffix}", self.receipt.verdict().status(), self.reason())
    }

    pub fn text(&self) -> Markdown {
        let (links, receipt) = (self.links, self.receipt);
        let findings = Findings { links, receipt };
        let headline = md!("**{}: {}.**", record::badge(receipt.verdict()), self.reason());
        let (minor, listed): (Vec<_>, Vec<_>) =
            receipt.findings.iter().partition(|finding| finding.severity == Severity::Low);
        let listed = listed.into_iter().map(|finding| self.open_line(findings, finding));
        let evidence =
            Markdown::blocks([record::checks(receipt), record::provenance(links, receipt)]);
        Markdown::blocks([
            receipt.overview.as_ref().map(overview::text).unwrap_or_default(),
            Markdown::join([headline, record::left_out(receipt), self.next_step()], " "),
            self.pushed.map(unverified_note).unwrap_or_default(),
            Markdown::blocks(
                self.troubles.iter().map(|text| md!("Note: {}.", Markdown::text(text))),
            ),
            self.progress(),
            short_list(listed, MAX_LISTED),
            if self.queued { Markdown::default() } else { repair::coverage::offer(links, receipt) },
            record::gaps(receipt),
            expectations::table(receipt),
            section(md!("#### Findings"), findings.all_located(self.unsaid.iter().copied())),
            self.closed(),
            Markdown::fold(
                &counted(minor.len(), "minor finding"),
                &findings.all_located(minor.into_iter().take(MAX_LISTED)).cut(15_000),
            ),
            self.advice.map(|piece| advice::mention(links, piece)).unwrap_or_default(),
            Markdown::fold(&md!("Evidence · {}", record::cost(receipt)), &evidence),
            md!("<sub>Reviewed {} · {}</sub>", links.commit(&receipt.head), links.command("help")),
        ])
    }

    fn reason(&self) -> Markdown {
        let blocking = counted(self.receipt.blocking().count(), "blocking finding");
        match self.receipt.verdict() {
            Verdict::Clean => md!("nothing blocks"),
            Verdict::Incomplete if self.held => md!("waiting for a maintainer"),
            Verdict::Incomplete if self.receipt.waits_for_ci() => Markdown::text(WAITING),
            Verdict::Incomplete => md!("the review is incomplete"),
            Verdict::Disputed if self.receipt.waits_for_ci() => {
                let why = Markdown::text(dispute(self.receipt));
                md!("{} from a model critic, {}; {}", blocking, why, Markdown::text(WAITING))
            }
            Verdict::Disputed => {
                md!("{} from a model critic, {}", blocking, Markdown::text(dispute(self.receipt)))
            }
            Verdict::Blocked => blocking,
        }
    }

    fn next_step(&self) -> Markdown {
        let [review, fix, dismiss] = ["review", "fix", "dismiss <finding> <reason>"]
            .map(|command| self.links.command(command));
        match self.receipt.verdict() {
            _ if self.held => {
                md!(
                    "This pull request is from a fork, so its tests run, and models read it, only \
                     once a maintainer comments {}.",
                    review
                )
            }
            Verdict::Clean => Markdown::default(),
            Verdict::Incomplete if self.receipt.waits_for_ci() => {
                md!("The check completes when CI does.")
            }
            Verdict::Incomplete if self.queued => Markdown::default(),
            _ if self.queued => md!(
                "This commit merges the pull request with the target branch and the entries ahead of it \
                 in the queue. Update the pull request's branch, fix what fails, and queue it again."
            ),
            Verdict::Incomplete => md!("Once the problem below is fixed, comment {}.", review),
            Verdict::Disputed => md!("Push a fix, or comment {} or {}.", fix, dismiss),
            Verdict::Blocked if self.receipt.blocking().all(|it| it.rule == CHECK_FAILS) => {
                md!("Push a fix, or comment {}.", self.links.command("fix ci"))
            }
            Verdict::Blocked => md!("Push a fix, or comment {}.", fix),
        }
    }

    fn is_new(&self, finding: &Finding) -> bool {
        self.before.is_some_and(|before| before.finding(&finding.id).is_none())
    }

    fn open_line(&self, findings: Findings<'_>, finding: &Finding) -> Markdown {
        let age = if self.is_new(finding) { md!("new") } else { Markdown::default() };
        Markdown::join([findings.line(finding), age], " · ")
    }

    fn progress(&self) -> Markdown {
        let (open, fixed) = (&self.receipt.findings, self.receipt.fixed.len());
        if self.before.is_none() || open.len() + fixed == 0 {
            return Markdown::default();
        }
        let new = open.iter().filter(|finding| self.is_new(finding)).count();
        md!("Since the last review: {} new, {} fixed, {} still open.", new, fixed, open.len() - new)
    }

    fn closed(&self) -> Markdown {
        let Receipt { fixed, dismissed, .. } = self.receipt;
        let title = |finding: &Finding| Markdown::text(&finding.title);
        let fixed = fixed
            .iter()
            .map(|closed| md!("{}: {}", title(&closed.finding), Markdown::text(&closed.reason)));
        let dismissed = dismissed.iter().map(|dismissal| {
            let (by, reason) = (Markdown::code(&dismissal.by), Markdown::text(&dismissal.reason));
            md!("{}: dismissed by {}, “{}”", title(&dismissal.finding), by, reason)
        });
        Markdown::blocks([
            Markdown::fold(&md!("{} fixed", fixed.len()), &short_list(fixed, MAX_LISTED)),
            Markdown::fold(
                &md!("{} dismissed", dismissed.len()),
                &short_list(dismissed, MAX_LISTED),
            ),
        ])
    }
}

/// Notes that a commit was approved with `--unverified`. It is empty for any other commit.
pub fn unverified_note(pushed: &Pushed) -> Markdown {
    if !pushed.unverified {
        return Markdown::default();
    }
    let by = Markdown::code(&pushed.by);
    md!("This commit was an UNVERIFIED proposal, which {} approved with `--unverified`.", by)
}
