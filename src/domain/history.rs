//! Summaries of past runs and deliveries, for the operator.

use std::collections::BTreeMap;

use jiff::Timestamp;
use url::form_urlencoded;

use super::{
    delivery::{Listed, Subject},
    id::{ProposalId, RunId},
    run_state::RunState,
    verdict::Verdict,
};

/// What was spent on models.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    pub tokens: u64,
    pub dollars: f64,
}

/// The webhook delivery that a run works for.
#[derive(Clone, Debug)]
pub struct RunCause {
    pub delivery: String,
    /// The page of the pull request or issue.
    pub url: String,
}

#[derive(Clone, Debug)]
pub struct RunSummary {
    pub id: RunId,
    /// The pull request or issue. A run on the command line has none.
    pub subject: Option<Subject>,
    /// The subject's page. Release 0.1.0 recorded neither this nor the title.
    pub url: Option<String>,
    /// The first line of the request or the question, or the pull request's title.
    pub title: Option<String>,
    pub started: Timestamp,
    pub kind: Option<String>,
    pub state: RunState,
    /// The error that ended the run, if one did.
    pub error: Option<String>,
    /// The verdict is unknown until the run has a receipt.
    pub verdict: Option<Verdict>,
    /// The commit that its coder wrote, if any.
    pub proposal: Option<ProposalId>,
    pub usage: Usage,
    /// Above zero if an agent did not report its spend, which `usage` then lacks.
    pub unknown_calls: u64,
}

/// A delivery, with the runs that it began, continued or decided about.
#[derive(Clone, Debug)]
pub struct DeliverySummary {
    pub delivery: Listed,
    pub runs: Vec<RunId>,
}

/// The totals of one repository over a period.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Activity {
    pub usage: Usage,
    pub verdicts: BTreeMap<Verdict, u64>,
    pub dismissals: u64,
}

/// Which rows of a list are wanted. An empty field leaves none out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    /// `owner/name`, or `owner/name#number`.
    pub repository: String,
    pub state: String,
    pub verdict: String,
    pub kind: String,
    /// The id of the last row of the previous page.
    pub before: String,
}

/// Some rows of a list, newest first.
#[derive(Clone, Debug)]
pub struct Page<T> {
    pub rows: Vec<T>,
    pub has_older: bool,
}

impl Filter {
    /// As a run's state, this stands for all of [`RunState::WAITING`].
    pub const WAITING: &str = "waiting";

    /// Reads the query of an address, and passes over the names that it does not know.
    pub fn from_query(query: &str) -> Self {
        let pairs = BTreeMap::from_iter(form_urlencoded::parse(query.as_bytes()).into_owned());
        let field = |name: &str| pairs.get(name).map_or("", |value| value.trim()).to_owned();
        Self {
            repository: field("repository"),
            state: field("state"),
            verdict: field("verdict"),
            kind: field("kind"),
            before: field("before"),
        }
    }

    pub fn to_query(&self) -> String {
        let fields = [
            ("repository", &self.repository),
            ("state", &self.state),
            ("verdict", &self.verdict),
            ("kind", &self.kind),
            ("before", &self.before),
        ];
        let given = fields.into_iter().filter(|(_, value)| !value.is_empty());
        form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish()
    }

    pub fn of_state(state: &str) -> Self {
        Self { state: state.to_owned(), ..Self::default() }
    }

    /// The repository's name in lower case, and the number if one is given.
    pub fn subject(&self) -> (String, Option<u64>) {
        let split = self.repository.split_once('#');
        match split.and_then(|(name, number)| Some((name, number.parse().ok()?))) {
            Some((name, number)) => (name.to_lowercase(), Some(number)),
            None => (self.repository.to_lowercase(), None),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::testing::{seeded, soup};

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_filter_survives_its_own_address(text in soup("acme/shop¦#¦7¦&state=x¦%¦+¦?¦é¦\"", 8)) {
            let text = text.trim().to_owned();
            let filter = Filter { repository: text.clone(), before: text, ..Filter::default() };
            prop_assert_eq!(Filter::from_query(&filter.to_query()), filter);
        }
    }
}
