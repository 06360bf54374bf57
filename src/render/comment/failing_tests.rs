//! Tells a pull request of failing tests while its review is still going.

use super::{Links, Markdown, markdown::md, short_list};
use crate::{
    domain::{
        credentials::scrub,
        evidence::cause::root_error,
        id::Sha,
        suite::TestResult,
        text::{one_line, shortened},
    },
    render::terminal::progress::failure_count,
};

const MAX_SHOWN: usize = 10;
const MAX_NAME: usize = 80;

/// The title of the check.
pub fn title(tests: &[TestResult]) -> String {
    let what = match tests {
        [test] => format!("{} fails", shortened(&one_line(&scrub(test.id.leaf())), MAX_NAME)),
        _ => failure_count(tests),
    };
    format!("Still reviewing, but {what}")
}

pub fn text(links: &Links, head: &Sha, tests: &[TestResult]) -> Markdown {
    let item = |test: &TestResult| {
        let error = Some(root_error(test.said())).filter(|error| !error.is_empty());
        let error = error.map(|error| md!(": {}", Markdown::code(&error)));
        md!("{}{}", Markdown::code(test.id.as_str()), error.unwrap_or_default())
    };
    Markdown::blocks([
        md!("**❌ {} at {}.**", Markdown::text(&failure_count(tests)), links.commit(head)),
        short_list(tests.iter().map(item), MAX_SHOWN),
        md!(
            "Each failure was seen twice with this change, and not without it. The review has not \
             finished. Its result will replace this message."
        ),
    ])
}
