//! Decides from the evidence whether a change gives the next request on a topic a valid skill.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::FOLDER;
use crate::domain::{
    finding::{Finding, Lens, Severity},
    receipt::Receipt,
    text::some_of,
    verdict::Status,
};

const INVALID: &str = "skill-invalid";
const NOT_SELECTED: &str = "skill-not-selected";
const OUTSIDE: &str = "outside-skills";

const FORM: &str = "A skill is a file `.agents/skills/NAME/SKILL.md`. It opens with YAML front \
    matter between two `---` lines, which has a `name` and a `description`, and instructions follow.";

/// What the loader and the selector made of the skills in a change.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SkillEvidence {
    /// The skills in which the change touches a file.
    pub changed: Vec<ChangedSkill>,
    /// The skills that a request with the topic's words gets after the change, in their order.
    pub selected: Vec<SelectedSkill>,
    /// The changed paths that are not in `.agents/skills/`.
    pub outside: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ChangedSkill {
    pub folder: String,
    /// Why the skill cannot be used after the change. Null if it can.
    pub fault: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SelectedSkill {
    pub name: String,
    /// Null for a skill that is not the repository's own.
    pub folder: Option<String>,
    /// Whether `skills.pin` selects it for every request.
    pub is_pinned: bool,
}

impl SkillEvidence {
    /// The changed skill that the topic selects. No skill but a pinned one may come before it.
    pub fn chosen(&self) -> Option<&SelectedSkill> {
        let pins = self.selected.iter().take_while(|skill| skill.is_pinned).count();
        self.selected.iter().take(pins + 1).find(|skill| {
            self.changed.iter().any(|changed| Some(&changed.folder) == skill.folder.as_ref())
        })
    }

    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::from_iter(self.changed.iter().filter_map(ChangedSkill::finding));
        match self.changed.first() {
            None => findings.push(blocking(INVALID, "").saying("No skill was written", FORM)),
            Some(skill) if findings.is_empty() && self.chosen().is_none() => {
                findings.push(self.not_selected().at(skill.file(), None));
            }
            Some(_) => {}
        }
        findings.extend(self.outside.first().map(|first| {
            let body = format!("Only `{FOLDER}/` may change. Restore {}.", some_of(&self.outside));
            let title = format!("Files outside `{FOLDER}/` were changed");
            blocking(OUTSIDE, "").saying(title, body).at(first, None)
        }));
        findings
    }

    fn not_selected(&self) -> Finding {
        const ADVICE: &str = "Skills are selected by the words of a request. Put the topic's words \
            in the skill's `name`, its `description` and its `triggers`.";
        let (title, remark) = match self.selected.iter().find(|skill| !skill.is_pinned) {
            Some(SelectedSkill { name, folder, .. }) => (
                format!("A request on the topic would get `{name}`, not this skill"),
                folder.as_ref().filter(|folder| super::may_change(folder)).map(|folder| {
                    format!(" If `{folder}` has the same subject, improve it instead.")
                }),
            ),
            None => (
                "A request on the topic would not get this skill".to_owned(),
                (!self.selected.is_empty()).then(|| {
                    " A request gets three skills at most, and `skills.pin` comes first.".to_owned()
                }),
            ),
        };
        blocking(NOT_SELECTED, "").saying(title, format!("{ADVICE}{}", remark.unwrap_or_default()))
    }
}

impl ChangedSkill {
    fn file(&self) -> String {
        format!("{}/SKILL.md", self.folder)
    }

    fn finding(&self) -> Option<Finding> {
        let title = format!("`{}` is not a valid skill: {}", self.folder, self.fault.as_ref()?);
        Some(blocking(INVALID, &self.folder).saying(title, FORM).at(self.file(), None))
    }
}

/// How the receipt of a `learn` disagrees with its evidence.
pub fn contradictions(receipt: &Receipt) -> Vec<String> {
    let evidence = receipt.evidence.skill.as_ref();
    let derived = evidence.map(SkillEvidence::findings).unwrap_or_default();
    let is_ours = |it: &&Finding| [INVALID, NOT_SELECTED, OUTSIDE].contains(&it.rule.as_str());
    let recorded = Vec::from_iter(receipt.blocking().filter(is_ours));
    let derived_ids = BTreeSet::from_iter(derived.iter().map(|finding| &finding.id));
    let recorded_ids = BTreeSet::from_iter(recorded.iter().map(|finding| &finding.id));

    let lacking = derived.iter().filter(|finding| !recorded_ids.contains(&finding.id));
    let unfounded = recorded.iter().filter(|finding| !derived_ids.contains(&finding.id));
    let is_unproven = evidence.is_none() && receipt.status == Status::Verified;
    lacking
        .map(|it| format!("the evidence gives \"{}\", which the receipt lacks", it.title))
        .chain(unfounded.map(|it| format!("the evidence does not give \"{}\"", it.title)))
        .chain(is_unproven.then(|| "the status is VERIFIED, but no skill was checked".to_owned()))
        .collect()
}

fn blocking(rule: &str, subject: &str) -> Finding {
    Finding::floor(rule, Lens::RequirementsCoverage, Severity::High, subject)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{receipt::RunKind, testing::receipt};

    /// A valid change to the skill `new`. A name in `selected` that ends in `!` is pinned.
    fn selecting(selected: &str) -> SkillEvidence {
        let selected = selected.split_whitespace().map(|word| {
            let name = word.trim_end_matches('!').to_owned();
            let folder = Some(format!("{FOLDER}/{name}"));
            SelectedSkill { name, folder, is_pinned: word.ends_with('!') }
        });
        let changed = vec![ChangedSkill { folder: format!("{FOLDER}/new"), fault: None }];
        SkillEvidence { changed, selected: selected.collect(), outside: Vec::new() }
    }

    fn rules(evidence: &SkillEvidence) -> Vec<String> {
        evidence.findings().into_iter().map(|finding| finding.rule).collect()
    }

    #[test]
    fn only_a_pinned_skill_may_come_before_the_new_one() {
        for selected in ["new", "new old", "style! new", "style! new! old"] {
            assert_eq!(rules(&selecting(selected)), [""; 0], "{selected}");
        }
        for selected in ["", "old new", "style! old new", "a! b! c!"] {
            assert_eq!(rules(&selecting(selected)), [NOT_SELECTED], "{selected}");
        }
    }

    #[test]
    fn a_selected_skill_excuses_no_other_change() {
        let mut evidence = SkillEvidence { outside: vec!["AGENTS.md".into()], ..selecting("new") };
        evidence.changed.push(ChangedSkill { folder: "old".into(), fault: Some("gone".into()) });
        assert_eq!(rules(&evidence), [INVALID, OUTSIDE]);
        assert_eq!(rules(&SkillEvidence { changed: Vec::new(), ..selecting("new") }), [INVALID]);
    }

    #[test]
    fn the_findings_must_be_those_of_the_evidence() {
        let is_consistent = |skill, findings| {
            let mut receipt = Receipt { findings, ..receipt(RunKind::Atlas) }.conclude();
            receipt.evidence.skill = skill;
            contradictions(&receipt).is_empty()
        };
        let (good, bad) = (selecting("new"), selecting("old"));
        assert!(is_consistent(Some(good.clone()), Vec::new()));
        assert!(is_consistent(Some(bad.clone()), bad.findings()));
        assert!(!is_consistent(Some(good), bad.findings()));
        assert!(!is_consistent(Some(bad), Vec::new()) && !is_consistent(None, Vec::new()));
    }
}
