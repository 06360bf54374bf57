//! Dismisses the findings that `review.dismiss` names, as a maintainer would have one by one.

use crate::domain::{
    finding::{Dismissal, Finding},
    policy::StandingDismissal,
    scope::Paths,
};

/// Splits `findings` into those that stand and those that the settings dismiss.
pub fn dismiss_by_settings(
    findings: Vec<Finding>,
    entries: &[StandingDismissal],
) -> (Vec<Finding>, Vec<Dismissal>) {
    let covers = |entry: &StandingDismissal, finding: &Finding| {
        let is_within = |pattern| {
            let paths = Paths::new([pattern]).unwrap_or_default();
            finding.path.as_ref().is_some_and(|path| paths.contains(path))
        };
        entry.rule == finding.rule && entry.path.as_ref().is_none_or(is_within)
    };
    let (dismissed, standing): (Vec<_>, Vec<_>) = findings.into_iter().partition(|finding| {
        finding.can_be_dismissed() && entries.iter().any(|entry| covers(entry, finding))
    });
    let dismissal = |finding: Finding| Dismissal {
        reason: format!("the settings dismiss `{}` here", finding.rule),
        by: "review.dismiss".to_owned(),
        finding,
    };
    (standing, dismissed.into_iter().map(dismissal).collect())
}
