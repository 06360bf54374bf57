//! The repository as it is now, which may have cured what its history shows.

use super::symptom::Symptom;
use crate::domain::{
    change::Subject,
    evidence::Terms,
    id::digest,
    policy::{Limits, Policy, Verify},
    request::Request,
};

pub struct Present<'a> {
    pub policy: &'a Policy,
    /// The operator's limits, which a repository cannot exceed.
    pub ceiling: Limits,
    /// Reads a file of the target branch.
    pub read: &'a dyn Fn(&str) -> Option<String>,
    /// Says whether a request with this text would get a skill that is not built in.
    pub has_skill_for: &'a dyn Fn(&str) -> bool,
}

impl Present<'_> {
    /// A digest of what `symptom` depends on. When that changes, counting starts again. There is
    /// none if the symptom cannot occur any more, or the maintainers have accepted it.
    pub(super) fn basis(&self, symptom: &Symptom) -> Option<String> {
        let Policy { verify, review, sast, limits, .. } = self.policy;
        let holds_if = |condition: bool| condition.then(String::new);
        let basis = match symptom {
            Symptom::Recipe { .. } => recipe_of(self.policy),
            Symptom::RedTest { test } | Symptom::FlakyTest { test } => {
                let (request, known_failures) = (&Request::default(), &verify.known_failures);
                let terms =
                    Terms { subject: Subject::PullRequest, request, targets: &[], known_failures };
                holds_if(!terms.excuses(test))?
            }
            Symptom::Budget { limit } => limit.of(limits).to_string(),
            Symptom::Tool { command } => holds_if(sast.tools.contains(command))?,
            Symptom::DismissedRule { rule } => {
                let entries = review.dismiss.iter().filter(|entry| entry.rule == *rule);
                entries.map(|entry| entry.path.as_deref().unwrap_or(".")).collect()
            }
            Symptom::DismissedKind { about } => {
                holds_if(review.instructions.iter().all(|it| !it.text.contains(about)))?
            }
            Symptom::UnusedSkill { folder } => (self.read)(&format!("{folder}/SKILL.md"))?,
            Symptom::Gap { .. } | Symptom::Feedback { .. } => String::new(),
        };
        Some(digest(&[&basis])[..8].to_owned())
    }
}

/// The settings that say how the tests run, in a form that can be compared.
pub fn recipe_of(policy: &Policy) -> String {
    let recipe = Verify { known_failures: Vec::new(), ..policy.verify.clone() };
    serde_json::to_string(&recipe).expect("settings are plain data")
}
