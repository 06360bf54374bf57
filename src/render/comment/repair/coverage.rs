//! What comments say about `fix coverage`: its offer, the bugs that it finds, and its refusals.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    domain::{
        receipt::Receipt,
        repair::coverage::{Uncoverable, is_called_for, may_show_a_bug},
        request::Goal,
        text::pattern,
    },
    render::comment::{Links, Markdown, markdown::md, section, short_list},
};

static BUG: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?im)^[ \t*`-]*bug[*`]*:[* \t]*(.+)"));

/// The line of a review's summary that offers the command.
pub fn offer(links: &Links, receipt: &Receipt) -> Markdown {
    match is_called_for(receipt) {
        true => {
            md!("To have the missing tests written, comment {}.", links.command("fix coverage"))
        }
        false => Markdown::default(),
    }
}

/// The new tests that fail, and the bugs that the coder reports.
pub fn bugs(links: &Links, receipt: &Receipt) -> Markdown {
    if receipt.request.goal != Some(Goal::Coverage) {
        return Markdown::default();
    }
    let claims = BUG.captures_iter(receipt.summary.as_deref().unwrap_or_default());
    let claims = Vec::from_iter(claims.map(|found| Markdown::text(&found[1])));
    let claims = short_list(claims.into_iter(), 10);
    let claims = section(
        md!("**The coder reports a bug**, which is a model's word and not evidence:"),
        claims,
    );
    if !may_show_a_bug(&receipt.evidence, &receipt.findings) {
        return claims;
    }
    let outputs = receipt.blocking().filter_map(|finding| finding.output.as_deref()).take(3);
    let next = md!(
        "**A new test fails on the pull request's own code.** If the code is wrong, push a fix and \
         comment {} again. To take the other tests, comment {}.",
        links.command("fix coverage"),
        links.command("revise leave out the failing tests")
    );
    let outputs = outputs.map(|output| Markdown::fence("text", output).cut(1_500));
    Markdown::blocks([next].into_iter().chain(outputs).chain([claims]))
}

pub fn why_and_next(links: &Links, why: &Uncoverable) -> (Markdown, Markdown) {
    let said = why.to_string();
    let (first, rest) = said.split_once(". ").unwrap_or((said.as_str(), ""));
    let next = match why {
        Uncoverable::NothingLeft(_) => Markdown::default(),
        Uncoverable::Red(_) => md!("Push a fix, or comment {}.", links.command("fix")),
        Uncoverable::Broken(_) => {
            md!(
                "To have atlasbot find test settings that work, comment {}.",
                links.command("setup")
            )
        }
        Uncoverable::Unmeasurable(_) => {
            md!(
                "To have tests written anyway, comment {}.",
                links.command("atlas add tests for <what>")
            )
        }
    };
    (md!("{}.", Markdown::text(first)), Markdown::join([Markdown::long_text(rest), next], " "))
}
