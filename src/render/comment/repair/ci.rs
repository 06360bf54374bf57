//! The offer of `fix ci` in a review's summary, and its answers when it starts nothing.

use crate::{
    domain::{
        repair::ci::failure::{MissingLog, NoCiRepair},
        text::shortened,
    },
    render::{
        ci::missing_log,
        comment::{Body, Links, Markdown, markdown::md, overview},
    },
};

/// How the offer's paragraph begins. It follows the summary's headline.
const OFFER: &str = "**CI fails:**";

/// The `posted` summary with an offer to repair the `failed` checks, or with none if none fails.
/// Returns `None` if it is right as it is.
pub fn offering(links: &Links, posted: &str, failed: &[String]) -> Option<Body> {
    let (opening, rest) = parts(posted)?;
    let rest = match rest.starts_with(OFFER) {
        true => rest.split_once("\n\n").map_or("", |(_, rest)| rest),
        false => rest,
    };
    let offer = offer(links, failed);
    let paragraphs = [opening, offer.as_str(), rest].into_iter().filter(|it| !it.is_empty());
    Some(Body(Vec::from_iter(paragraphs).join("\n\n"))).filter(|body| body.as_str() != posted)
}

pub fn has_offer(posted: &str) -> bool {
    parts(posted).is_some_and(|(_, rest)| rest.starts_with(OFFER))
}

/// All up to the end of the headline, and the rest. Only the overview can stand before it.
fn parts(posted: &str) -> Option<(&str, &str)> {
    let mut bold_lines = posted.match_indices("\n**").map(|(index, _)| index + 1);
    let headline = bold_lines.find(|&start| !posted[start..].starts_with(overview::LABEL))?;
    let end = headline + posted[headline..].find("\n\n")?;
    Some((&posted[..end], &posted[end + 2..]))
}

/// It is short enough for the room that every comment leaves below GitHub's limit.
fn offer(links: &Links, failed: &[String]) -> Markdown {
    match failed.is_empty() {
        true => Markdown::default(),
        false => md!(
            "**CI fails:** {}. For a repair, comment {}.",
            names(failed),
            links.command("fix ci")
        ),
    }
}

fn names(checks: &[String]) -> Markdown {
    const SHOWN: usize = 3;
    let shown = checks.iter().take(SHOWN).map(|name| Markdown::code(&shortened(name, 60)));
    let shown = Markdown::join(shown, ", ");
    match checks.len().saturating_sub(SHOWN) {
        0 => shown,
        more => md!("{} and {} more", shown, more),
    }
}

/// Why nothing was started, and what to do next.
pub fn refusal(links: &Links, refusal: &NoCiRepair) -> (Markdown, Markdown) {
    let again = links.command("fix ci");
    let rerun = || md!("Re-run it, and if it fails again, comment {}.", again);
    match refusal {
        NoCiRepair::NothingFails => (
            md!("There is nothing to fix: no check has failed on this commit."),
            md!("For any other change, comment {}.", links.command("atlas <request>")),
        ),
        NoCiRepair::Running(checks) => (
            md!("There is nothing to fix yet: no check has failed on this commit."),
            md!("CI is still running {}. If that fails, comment {}.", names(checks), again),
        ),
        NoCiRepair::Interrupted(checks) => (
            md!("There is nothing to fix: {} was cancelled or could not start.", names(checks)),
            md!("That is an outage or somebody's choice, and no fault of the code. {}", rerun()),
        ),
        NoCiRepair::Unreadable(why) => {
            (md!("CI's results cannot be read."), md!("The reason: {}.", Markdown::text(why)))
        }
        NoCiRepair::NoLog { check, why } => (
            Markdown::text(&missing_log(check, *why)),
            match why {
                MissingLog::Forbidden => md!(
                    "Add that to the workflow's `permissions:`, or to the App, and comment {}.",
                    again
                ),
                MissingLog::Expired | MissingLog::Absent => rerun(),
            },
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_offer_comes_and_goes_and_leaves_the_summary_as_it_was() {
        let links = Links { name: "atlasbot".to_owned(), url: String::new() };
        let posted = "<!-- marker -->\n**Headline.**\n\nThe rest.";
        let failed = ["lint\n\n@everyone".to_owned()];
        let offered = offering(&links, posted, &failed).unwrap();
        assert!(has_offer(offered.as_str()) && !has_offer(posted));
        assert_eq!(offering(&links, offered.as_str(), &failed), None);
        assert_eq!(offering(&links, offered.as_str(), &[]).unwrap().as_str(), posted);
    }
}
