//! Dismisses the findings that `review.dismiss` names, as a maintainer would have one by one.

use crate::domain::{
    finding::{Dismissal, Finding, Severity},
    policy::StandingDismissal,
    scope::Paths,
};

/// Who such a dismissal is by. No login has a dot in it.
const SETTING: &str = "review.dismiss";

/// The dismissals that people made. Those of the settings are made anew in each review, so that
/// they end with their entry.
pub fn dismissed_by_people(dismissals: &[Dismissal]) -> Vec<Dismissal> {
    dismissals.iter().filter(|dismissal| dismissal.by != SETTING).cloned().collect()
}

/// Splits `findings` into those that stand and those that the settings dismiss. Only a person can
/// dismiss a CRITICAL one.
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
        finding.can_be_dismissed()
            && finding.severity != Severity::Critical
            && entries.iter().any(|entry| covers(entry, finding))
    });
    let dismissal = |finding: Finding| Dismissal {
        reason: format!("the settings dismiss `{}` here", finding.rule),
        by: SETTING.to_owned(),
        finding,
    };
    (standing, dismissed.into_iter().map(dismissal).collect())
}
