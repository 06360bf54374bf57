//! What comments say about a merge, which no patch can carry.

use crate::{
    domain::{id::ProposalId, proposal::Offer, repair::conflicts::NoMerge},
    render::comment::{Links, Markdown, markdown::md},
};

/// Why no merge was made, and what to do next.
pub fn refusal(links: &Links, why: &NoMerge) -> (Markdown, Markdown) {
    let next = match why {
        NoMerge::UpToDate(_) => md!("There are no conflicts to fix."),
        NoMerge::ByHand(..) => md!("Merge {} with git, and push.", Markdown::code(why.branch())),
        NoMerge::Outdated(..) => {
            md!("To resolve them, comment {}.", links.command("fix conflicts"))
        }
    };
    let details = why.details().into_iter().map(|detail| Markdown::text(&detail));
    (Markdown::text(&why.to_string()), Markdown::join(details.chain([next]), " "))
}

pub fn replayed(old: &ProposalId) -> Markdown {
    md!("The branch or its target moved after `{}` was verified, so this merges them again.", old)
}

/// What to do when no merge waits, unless that is the same as for any proposal.
pub fn next_step(links: &Links, offer: &Offer) -> Option<Markdown> {
    match offer {
        Offer::NoChange => Some(md!("To try again, comment {}.", links.command("fix conflicts"))),
        Offer::NotStored(reason) => Some(Markdown::blocks([
            md!(
                "GitHub refused the merge. The token needs `contents: write`, and `workflows` too if \
                 both sides changed workflows, which a workflow's own token cannot have. Grant that \
                 and ask again, or merge with git and resolve any conflicts as shown below."
            ),
            Markdown::fence("", reason),
        ])),
        Offer::Waiting(_) | Offer::Withheld => None,
    }
}

/// `diff` leads from git's own merge to ours, and is empty if they are the same.
pub fn resolution(diff: &Markdown) -> Markdown {
    Markdown::fold(&md!("Resolution, as a diff from git's own merge"), diff)
}

/// How to take the merge `id` once it is fetched, and sign it if it `lacks_signature`.
pub fn take(id: &ProposalId, lacks_signature: bool) -> (Markdown, String) {
    let signing = if lacks_signature { "\ngit commit --amend --no-edit --gpg-sign" } else { "" };
    (
        md!("A patch cannot carry a merge, so take the commit itself, and push it:"),
        format!("git merge --ff-only {id}{signing}"),
    )
}
