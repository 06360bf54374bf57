//! Comments about a proposal: its offer, its push, and how to take it when we cannot push.

use super::{
    Links, Markdown, counted, expectations,
    finding::Findings,
    markdown::md,
    progress, record,
    repair::{self, conflicts},
    section, short_list,
};
use crate::domain::{
    acceptance,
    conversation::{layout::Replacement, marker::Pushed},
    id::ProposalId,
    proposal::{Offer, Signing},
    receipt::Receipt,
    request::Goal,
    verdict::Verdict,
};

const MAX_DIFF_BYTES: usize = 30_000;

pub struct ProposalComment<'a> {
    pub links: &'a Links,
    pub receipt: &'a Receipt,
    pub offer: &'a Offer,
    pub signing: &'a Signing,
    /// The change as a patch, with its secrets hidden.
    pub patch: &'a str,
    /// The proposal that this one replays on a branch that has moved.
    pub replays: Option<&'a ProposalId>,
}

impl ProposalComment<'_> {
    pub fn text(&self) -> Markdown {
        let (links, receipt) = (self.links, self.receipt);
        let opening = Markdown::join([self.headline(), record::left_out(receipt)], " ");
        let patch = match self.offer {
            // The findings and the coder's summary are left out, as they may quote the credential.
            Offer::Withheld => return Markdown::blocks([opening, self.next_step()]),
            Offer::NoChange => Markdown::default(),
            Offer::Waiting(_) | Offer::NotStored(_) => diff(self.patch),
        };
        let findings = Findings { links, receipt };
        let blocking: Vec<_> = receipt.blocking().map(|finding| findings.line(finding)).collect();
        let (files, stats) = (counted(receipt.stats.files, "file"), receipt.stats);
        let account = receipt.summary.as_deref().map(Markdown::prose).unwrap_or_default();
        let acceptance = self.acceptance(&account);
        let folded = if acceptance.is_empty() { account } else { Markdown::default() };
        Markdown::blocks([
            opening,
            self.lack_of_signature(),
            self.next_step(),
            self.request(),
            short_list(blocking.into_iter(), 20),
            repair::findings::list(links, receipt),
            repair::comments::table(links, receipt),
            repair::coverage::bugs(links, receipt),
            expectations::table(receipt),
            acceptance,
            record::gaps(receipt),
            record::checks(receipt),
            Markdown::fold(&counted(receipt.nodes.len(), "part"), &progress::table(&receipt.nodes)),
            match receipt.request.merge {
                Some(_) => conflicts::resolution(&patch),
                None => Markdown::fold(&md!("Diff · {} · {}", files, stats), &patch),
            },
            Markdown::fold(&md!("What the coder, a model, says it did (not evidence)"), &folded),
            Markdown::fold(
                &counted(receipt.findings.len(), "finding"),
                &findings.all_located(receipt.findings.iter().take(20)).cut(12_000),
            ),
            Markdown::fold(&self.receipt_label(), &record::provenance(links, receipt)),
        ])
    }

    fn headline(&self) -> Markdown {
        let verdict = self.receipt.verdict();
        let badge = record::badge(verdict);
        let headline = match self.offer {
            Offer::Waiting(proposal) => match verdict {
                Verdict::Clean => md!("{}: proposal `{}` waits for approval", badge, proposal.id),
                Verdict::Incomplete => md!("{}: proposal `{}` lacks evidence", badge, proposal.id),
                _ => md!("{}: proposal `{}` has blocking findings", badge, proposal.id),
            },
            Offer::NotStored(_) => md!("{}, but the proposal could not be stored", badge),
            Offer::Withheld => md!("{}: the change holds a credential, and was discarded", badge),
            Offer::NoChange => md!("{}: no change was made", badge),
        };
        let replay = self.replays.map(|old| {
            if self.receipt.request.merge.is_some() {
                return conflicts::replayed(old);
            }
            md!(
                "The branch moved after `{}` was verified, so this proposal replays that change on \
                 the new head.",
                old
            )
        });
        let opening = md!("**{}.** Nothing has been pushed to the branch.", headline);
        Markdown::join([opening, replay.unwrap_or_default()], " ")
    }

    fn lack_of_signature(&self) -> Markdown {
        match (self.offer, self.signing) {
            (Offer::Waiting(_), Signing::Failed(why)) if self.receipt.request.merge.is_some() => {
                md!("**Approval will give commands to run, and push nothing:** {}.", unsigned(why))
            }
            (Offer::Waiting(_), Signing::Failed(why)) => {
                md!("**Approval will give a patch, and push nothing:** {}.", unsigned(why))
            }
            _ => Markdown::default(),
        }
    }

    fn next_step(&self) -> Markdown {
        if self.receipt.request.merge.is_some()
            && let Some(step) = conflicts::next_step(self.links, self.offer)
        {
            return step;
        }
        let [revise, reject, again] = ["revise <feedback>", "reject", "atlas <request>"]
            .map(|command| self.links.command(command));
        match self.offer {
            Offer::Waiting(proposal) if proposal.verified => {
                md!("{} · {} · {}", self.links.approval(proposal), revise, reject)
            }
            Offer::Waiting(proposal) => {
                md!(
                    "{} · {} · to push it anyway, {}",
                    revise,
                    reject,
                    self.links.approval(proposal)
                )
            }
            Offer::NotStored(reason) => Markdown::blocks([
                md!(
                    "GitHub said: {}. To store a proposal, the token needs `contents: write`, and `workflows` too if a workflow \
                 changes. Apply the diff below with `git apply`, or grant that and ask again.",
                    first_line(reason)
                ),
                remote_lines(reason),
            ]),
            Offer::Withheld => {
                md!(
                    "The change was neither stored nor shown. Say where the secret should come from: {}.",
                    again
                )
            }
            Offer::NoChange if self.receipt.request.goal == Some(Goal::Setup) => {
                match self.receipt.verdict() {
                    Verdict::Clean => md!("The tests already run with the settings as they are."),
                    _ => md!("To try again, comment {}.", self.links.command("setup")),
                }
            }
            Offer::NoChange if self.receipt.request.goal == Some(Goal::Learn) => {
                md!("To try again, comment {}.", self.links.command("learn <topic>"))
            }
            Offer::NoChange if self.receipt.request.goal == Some(Goal::Ci) => {
                md!("To try again, comment {}.", self.links.command("fix ci"))
            }
            Offer::NoChange => md!("To try again with more detail, comment {}.", again),
        }
    }

    /// The coder's reason for what was refused, and the command that accepts it.
    fn acceptance(&self, account: &Markdown) -> Markdown {
        let is_waiting = matches!(self.offer, Offer::Waiting(_));
        let Some(feedback) = acceptance::feedback(self.receipt).filter(|_| is_waiting) else {
            return Markdown::default();
        };
        let command = self.links.command(&format!("revise {feedback}"));
        let reason = section(
            md!("**The coder's reason**, which is a model's word and not evidence:"),
            account.clone(),
        );
        Markdown::blocks([reason, md!("**If this is what you meant,** comment {}", command)])
    }

    /// Shows the request with a link to the commit, since a long diff is cut short in the comment.
    fn request(&self) -> Markdown {
        let request = md!("Request: {}", Markdown::text(self.receipt.request.title()));
        match self.offer {
            Offer::Waiting { .. } => {
                md!("{} · {}", request, self.links.commit(self.receipt.examined()))
            }
            _ => request,
        }
    }

    fn receipt_label(&self) -> Markdown {
        let passes = match self.receipt.passes {
            0 => Markdown::default(),
            1 => md!("1 refine pass"),
            passes => md!("{} refine passes", passes),
        };
        Markdown::join([md!("Receipt"), passes, record::cost(self.receipt)], " · ")
    }
}

pub fn pushed(links: &Links, pushed: &Pushed, ci_waits: bool) -> Markdown {
    let flag = if pushed.unverified { md!(" with `--unverified`") } else { Markdown::default() };
    let news = md!(
        "**Pushed {}**, approved by {}{}. Its check will show a review of the whole pull request, \
         not only of this commit.",
        links.commit(&pushed.commit),
        Markdown::code(&pushed.by),
        flag
    );
    Markdown::blocks([news].into_iter().chain(ci_waits.then(how_to_start_ci)))
}

pub(super) fn how_to_start_ci() -> Markdown {
    md!("GitHub does not start CI by itself for a workflow's push. To start it, click \
         **Approve workflows to run** on the pull request.")
}

pub fn withdrawn(id: &ProposalId) -> Markdown {
    md!("**Proposal `{}` is withdrawn.** Nothing was pushed.", id)
}

/// Why an approved change cannot go to the branch.
#[derive(Debug, Clone)]
pub enum Unwritable {
    Fork,
    DefaultBranch,
    /// The remote refused the push, with this message.
    Refused(String),
    /// The rules ask for a signature, which the commit lacks for this reason.
    Unsigned(String),
}

pub struct UnpushedComment<'a> {
    pub id: &'a ProposalId,
    pub why: &'a Unwritable,
    /// Where anyone who can read the repository can fetch the commit.
    pub clone_url: &'a str,
    pub reference: &'a str,
    pub patch: &'a str,
    /// Whether the commit is a merge, so that `patch` only shows its resolution.
    pub is_merge: bool,
    /// Whether a review carries the same change as suggestions.
    pub suggested: bool,
}

impl UnpushedComment<'_> {
    pub fn text(&self) -> Markdown {
        let why = match self.why {
            Unwritable::Fork => md!("the branch is in a fork"),
            Unwritable::DefaultBranch => md!("the branch is the repository's default branch"),
            Unwritable::Refused(reason) => {
                md!("GitHub refused the push ({})", first_line(reason))
            }
            Unwritable::Unsigned(why) => unsigned(why),
        };
        let quoted = match self.why {
            Unwritable::Refused(reason) => remote_lines(reason),
            _ => Markdown::default(),
        };
        let ways = match self.suggested {
            true => {
                md!("Commit all the suggestions in the review, or take the verified commit itself:")
            }
            false => {
                md!("Apply the patch below with `git apply`, or take the verified commit itself:")
            }
        };
        let take = match self.why {
            Unwritable::Unsigned(_) => format!("git cherry-pick --gpg-sign HEAD..{}", self.id),
            _ => format!("git merge --ff-only {}", self.id),
        };
        let (ways, take) = match self.is_merge {
            true => conflicts::take(self.id, matches!(self.why, Unwritable::Unsigned(_))),
            false => (ways, take),
        };
        let commands = format!("git fetch {} {}\n{take}", self.clone_url, self.reference);
        Markdown::blocks([
            md!("**Proposal `{}` is approved, but was not pushed:** {}.", self.id, why),
            quoted,
            ways,
            Markdown::fence("sh", &commands),
            match self.is_merge {
                true => conflicts::resolution(&diff(self.patch)),
                false => Markdown::fold(&md!("Patch"), &diff(self.patch)),
            },
        ])
    }
}

pub fn suggestions(id: &ProposalId) -> Markdown {
    md!(
        "These suggestions make up proposal `{}`. They were verified together, so commit them as \
         one batch.",
        id
    )
}

/// Returns `None` if the replacement cannot be shown without being altered.
pub fn suggestion(replacement: &Replacement) -> Option<Markdown> {
    Markdown::suggestion(&replacement.text)
}

fn unsigned(why: &str) -> Markdown {
    md!("the branch rules ask for signed commits, but {}", Markdown::text(why))
}

fn first_line(reason: &str) -> Markdown {
    Markdown::text(reason.lines().next().unwrap_or_default().trim_end_matches('.'))
}

/// What the remote printed below its reason for refusing a push.
fn remote_lines(reason: &str) -> Markdown {
    reason.split_once('\n').map(|(_, lines)| Markdown::fence("", lines)).unwrap_or_default()
}

fn diff(patch: &str) -> Markdown {
    if patch.is_empty() {
        return Markdown::default();
    }
    Markdown::fence("diff", patch).cut(MAX_DIFF_BYTES)
}
