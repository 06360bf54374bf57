//! Estimates how hard a change is. This picks model tiers and budgets, and never affects a verdict.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    critique::reading::is_risky,
    role::{Critic, Role, Tier},
    text::some_of,
};

/// The lowest scores at which work goes to the standard model and to the large model.
const STANDARD_FROM: u32 = 2;
const LARGE_FROM: u32 = 6;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Triage {
    /// The difficulty, from 0 to 11.
    pub score: u32,
    /// What the score is made of.
    pub reasons: Vec<String>,
    /// The tier of the coder's first pass. Critics get at least the standard one.
    pub tier: Tier,
}

impl Triage {
    /// Scores a change by its files, its number of lines and its number of criteria.
    pub fn of(paths: &[&str], lines: usize, criteria: usize) -> Self {
        let risky: Vec<_> = paths.iter().filter(|path| is_risky(path)).collect();
        let past = |count: usize, steps: [usize; 3]| {
            steps.map(|step| u32::from(count >= step)).iter().sum()
        };
        let parts: [(u32, String); 4] = [
            (past(paths.len(), [3, 8, 20]), format!("{} files", paths.len())),
            (past(lines, [100, 500, 2000]), format!("{lines} lines")),
            (past(criteria, [2, 4, 7]), format!("{criteria} criteria")),
            (if risky.is_empty() { 0 } else { 2 }, format!("risky paths: {}", some_of(&risky))),
        ];
        let score = parts.iter().map(|(points, _)| points).sum();
        let counted = parts.into_iter().filter(|(points, _)| *points > 0);
        let tier = match score {
            LARGE_FROM.. => Tier::Large,
            STANDARD_FROM.. => Tier::Standard,
            _ => Tier::Small,
        };
        Self {
            score,
            reasons: counted.map(|(points, why)| format!("+{points} for {why}")).collect(),
            tier,
        }
    }

    /// Scores a change that is to be reviewed. A small diff hides a bug as well as a large one, so
    /// its size can raise the tier and never lowers it.
    pub fn of_review(paths: &[&str], lines: usize) -> Self {
        let mut triage = Self::of(paths, lines, 0);
        if triage.tier < Tier::Standard {
            triage.tier = Tier::Standard;
            triage.reasons.push("a review gets at least the standard model".to_owned());
        }
        triage
    }

    /// Scores a request that names no file, and whose size is therefore unknown.
    pub fn without_files(criteria: usize) -> Self {
        let mut triage = Self::of(&[], 0, criteria);
        triage.score += STANDARD_FROM;
        triage.reasons.push(format!("+{STANDARD_FROM} since the request names no file"));
        Self { tier: Tier::Standard, ..triage }
    }

    /// The model tier for `role`. The coder moves up a tier after a pass that was rejected.
    pub fn tier_of(&self, role: Role, refine_passes: u32) -> Tier {
        match role {
            Role::Coder if refine_passes > 0 && self.tier == Tier::Small => Tier::Standard,
            Role::Coder if refine_passes > 0 => Tier::Large,
            Role::Scout => Tier::Small,
            Role::Critic(Critic::CodeQuality) => Tier::Standard,
            // None gets the small model: a small diff is no easier to review, every coder depends
            // on the planner, and the verifier can drop a finding.
            Role::Critic(_) | Role::Planner | Role::Verifier => self.tier.max(Tier::Standard),
            Role::Coder | Role::Explainer => self.tier,
        }
    }

    /// The most that one task of `role` may use of a run's `tokens`.
    pub fn allowance(&self, role: Role, tokens: u64) -> u64 {
        let percent = match (role, self.tier) {
            (Role::Coder, Tier::Small) => 30,
            (Role::Coder, Tier::Standard) => 50,
            (Role::Coder, Tier::Large) => 70,
            (_, Tier::Small | Tier::Standard) => 20,
            (_, Tier::Large) => 30,
        };
        tokens / 100 * percent
    }

    /// Whether several coders would probably do better than one.
    pub fn suggests_weave(&self) -> bool {
        self.score >= LARGE_FROM
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_critic_gets_the_small_model() {
        let (review, candidate) = (Triage::of_review(&["a.py"], 1), Triage::of(&["a.py"], 1, 0));
        assert_eq!((review.tier, candidate.tier), (Tier::Standard, Tier::Small));
        for critic in Critic::PANEL {
            assert_eq!(candidate.tier_of(Role::Critic(critic), 0), Tier::Standard);
        }
        assert_eq!(Triage::of_review(&["auth/login.py"; 8], 600).tier, Tier::Large);
    }

    #[test]
    fn size_and_risk_raise_the_tier_and_say_why() {
        let small = Triage::of(&["paging.py"], 12, 1);
        assert_eq!((small.tier, small.tier_of(Role::Coder, 1)), (Tier::Small, Tier::Standard));

        let large = Triage::of(&["auth/login.py", "a.py", "b.py"], 600, 2);
        assert!(large.tier == Tier::Large && large.suggests_weave());
        assert_eq!(
            large.reasons,
            [
                "+1 for 3 files",
                "+2 for 600 lines",
                "+1 for 2 criteria",
                "+2 for risky paths: `auth/login.py`"
            ]
        );
    }
}
