//! The pull request that an issue's proposal becomes.

use super::{
    Links, Markdown, markdown::md, proposal::how_to_start_ci, record, summary::unverified_note,
};
use crate::domain::{conversation::marker::Pushed, receipt::Receipt, request::Goal};

/// The pull request's description. The coder's summary is left out, because GitHub would act on a
/// "fixes #1" in it, and a reviewer might take its claims as fact.
pub fn description(links: &Links, issue: u64, receipt: &Receipt, pushed: &Pushed) -> Markdown {
    let (commit, by) = (links.commit(&pushed.commit), Markdown::code(&pushed.by));
    Markdown::blocks([
        match receipt.request.goal {
            Some(Goal::Setup | Goal::Learn | Goal::Advice) => {
                md!("This was asked for in #{}.", issue)
            }
            _ if receipt.targets.is_empty() => md!("Closes #{}.", issue),
            // The issue of a sweep may list other findings, and later sweeps use it again.
            _ => md!("This repairs what the sweep in #{} found.", issue),
        },
        md!("atlasbot wrote {}, and {} approved it.", commit, by),
        unverified_note(pushed),
        record::checks(receipt),
    ])
}

pub fn opened(links: &Links, pull_request: u64, branch: &str, ci_waits: bool) -> Markdown {
    let link =
        Markdown::link(&md!("#{}", pull_request), &format!("{}/pull/{pull_request}", links.url));
    let news = md!("**Opened {}** from {}.", link, Markdown::code(branch));
    Markdown::blocks([news].into_iter().chain(ci_waits.then(how_to_start_ci)))
}

pub fn not_opened(links: &Links, [target, branch]: [&str; 2], reason: &str) -> Markdown {
    let compare = Markdown::link(&md!("Open the pull request"), &links.compare_url(target, branch));
    md!(
        "**Pushed {}.** {} yourself, since atlasbot {}.",
        Markdown::code(branch),
        compare,
        Markdown::text(reason.trim_end_matches('.'))
    )
}
