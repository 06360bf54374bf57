//! Answers to `advise` and `apply`, and the one piece of advice that a summary may mention.

use super::{Links, Markdown, counted, markdown::md};
use crate::domain::advice::{Advice, NotApplied};

pub fn list(links: &Links, advice: &[Advice]) -> Markdown {
    if advice.is_empty() {
        return md!(
            "**There is no advice.** Advice appears once the same trouble has come up in three runs. \
             Runs are counted only if their token has `contents: write`."
        );
    }
    let opening = md!(
        "**The runs so far suggest {}.** Nothing changes until you approve a proposal.",
        counted(advice.len(), "change")
    );
    let piece = |piece: &Advice| {
        let heading = md!("#### {} · `{}`", Markdown::text(&piece.title), piece.id);
        Markdown::blocks([heading, evidence(piece), cure(links, piece)])
    };
    Markdown::blocks([opening].into_iter().chain(advice.iter().map(piece)))
}

pub(super) fn mention(links: &Links, piece: &Advice) -> Markdown {
    Markdown::blocks([
        md!(
            "**Advice for this repository:** {}. {}",
            Markdown::text(&piece.title),
            cure(links, piece)
        ),
        Markdown::fold(&md!("What the advice rests on"), &evidence(piece)),
    ])
}

/// Why `apply` started nothing, and what to do next.
pub(super) fn refusal(links: &Links, why: &NotApplied) -> (Markdown, Markdown) {
    match why {
        NotApplied::Unknown(id) => (
            md!("No advice has the id `{}` now.", id),
            md!(
                "To list the advice, comment {}. To push a proposal, comment {}.",
                links.command("advise"),
                links.command("approve <id>")
            ),
        ),
        NotApplied::ByHand(how) => (md!("A proposal cannot cure this."), Markdown::text(how)),
        NotApplied::Fork => (
            md!("The cure belongs in this repository, and this branch is in a fork."),
            md!("Post the same comment on an issue."),
        ),
        NotApplied::AlreadyMade => {
            (md!("This branch has that change already."), md!("The advice ends when it is merged."))
        }
    }
}

fn evidence(piece: &Advice) -> Markdown {
    let mut lines = piece.evidence.lines().map(Markdown::text);
    Markdown::blocks([lines.next().unwrap_or_default(), Markdown::list(lines)])
}

fn cure(links: &Links, piece: &Advice) -> Markdown {
    let start =
        piece.command.as_ref().map(|it| md!("For a proposal, comment {}", links.command(it)));
    Markdown::join([Markdown::text(&piece.cure), start.unwrap_or_default()], " ")
}
