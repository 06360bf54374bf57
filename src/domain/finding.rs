//! Findings, which say what is wrong with a change, and gaps, which say what evidence is missing.

use std::{cmp::Reverse, fmt};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use super::lens::Lens;
use super::{
    id::FindingId,
    reproduction::{IntentRuling, Reproducer, Shows, SuggestionTrial, Trial},
    role::Critic,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub id: FindingId,
    /// The floor check that raised it, or the name of the critic.
    pub rule: String,
    pub lens: Lens,
    pub severity: Severity,
    pub path: Option<String>,
    pub line: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub end_line: Option<u32>,
    /// Which version of the file the line numbers refer to.
    #[serde(default, skip_serializing_if = "Side::is_new")]
    pub side: Side,
    pub title: String,
    pub body: String,
    pub source: Source,
    pub proof: Option<Proof>,
    /// The code that the finding points at. It is used to find the place again after a push.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    /// Suggested text that replaces exactly the lines from `line` to `end_line`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<String>,
    /// What a test or a tool printed. It is shown verbatim in a code block.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reproducer: Option<Reproducer>,
    /// Whether the reproducer came from a less severe report of the same problem. If so, it can
    /// prove this finding but cannot refute it.
    #[serde(skip)]
    pub reproducer_is_borrowed: bool,
    /// What happened when the host ran the reproducer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trial: Option<Trial>,
    /// What the reproducer shows. The first release did not record this, and failed the check on
    /// any finding that was reproduced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shows: Option<Shows>,
    /// Whether a regression is intended, if the verifier has answered that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub intent: Option<IntentRuling>,
    /// For a finding of a sweep, why the verifier holds that the reproducer expects the right thing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upheld: Option<String>,
    /// What happened when the host applied the suggestion.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggestion_trial: Option<SuggestionTrial>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub duplicates: Vec<Duplicate>,
    /// The critics that reported it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub votes: Vec<Critic>,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "UPPERCASE")]
pub enum Severity {
    Low,
    Medium,
    High,
    Critical,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Floor,
    Critic,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Proof {
    Reproduced,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// The file before the change: the finding is about deleted lines.
    Old,
    #[default]
    New,
}

/// Another report of the same fault, which was merged into a finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Duplicate {
    pub title: String,
    pub body: String,
    /// Its own reproducer, if that one failed too. The finding stays open until it passes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reproducer: Option<Reproducer>,
}

/// A finding that is no longer open, and the reason.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Closed {
    #[serde(flatten)]
    pub finding: Finding,
    pub reason: String,
}

/// A maintainer's decision that a finding needs no change. It lasts until the quoted code changes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Dismissal {
    #[serde(flatten)]
    pub finding: Finding,
    pub by: String,
    pub reason: String,
}

/// Evidence that was required but is missing, as a sentence that gives the cause.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Gap(pub String);

impl Finding {
    /// Makes a finding of the floor. `subject` is a test's id, or a path and a line's text. It
    /// distinguishes findings under the same rule, and should stay the same from one push to the
    /// next.
    pub fn floor(rule: &str, lens: Lens, severity: Severity, subject: &str) -> Self {
        Self {
            id: FindingId::of(&[rule, subject]),
            rule: rule.to_owned(),
            lens,
            severity,
            path: None,
            line: None,
            end_line: None,
            side: Side::New,
            title: String::new(),
            body: String::new(),
            source: Source::Floor,
            proof: None,
            quote: None,
            suggestion: None,
            output: None,
            reproducer: None,
            reproducer_is_borrowed: false,
            trial: None,
            shows: None,
            intent: None,
            upheld: None,
            suggestion_trial: None,
            duplicates: Vec::new(),
            votes: Vec::new(),
        }
    }

    pub fn saying(self, title: impl Into<String>, body: impl Into<String>) -> Self {
        Self { title: title.into(), body: body.into(), ..self }
    }

    pub fn at(self, path: impl Into<String>, line: Option<u32>) -> Self {
        Self { path: Some(path.into()), line, ..self }
    }

    pub fn blocks(&self) -> bool {
        self.severity >= Severity::High
    }

    /// Whether the finding rests on something that the host observed, and not on a model's opinion.
    pub fn is_proven(&self) -> bool {
        self.source == Source::Floor || self.proof.is_some()
    }

    /// Whether it turns the check red. Of a critic's findings, only an unintended regression does.
    pub fn fails_the_check(&self) -> bool {
        self.blocks() && self.is_proven() && !self.is_open_to_judgement()
    }

    /// Whether it was reproduced, and yet only a maintainer can say that it is a fault.
    pub fn is_open_to_judgement(&self) -> bool {
        self.source == Source::Critic
            && (self.shows == Some(Shows::UnmetExpectation) || self.is_intended())
    }

    /// Whether the verifier finds that the change's stated purpose asks for this regression.
    pub fn is_intended(&self) -> bool {
        self.intent.as_ref().is_some_and(|ruling| ruling.intended)
    }

    /// The reproducers that were seen to fail, and must pass before it closes.
    pub fn proofs(&self) -> impl Iterator<Item = &Reproducer> {
        let merged = self.duplicates.iter().filter_map(|duplicate| duplicate.reproducer.as_ref());
        self.proof.and(self.reproducer.as_ref()).into_iter().chain(merged)
    }

    /// Every text in it that a person, a model or a test wrote.
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        let mut texts = vec![&mut self.title, &mut self.body];
        let mut tests = Vec::from_iter(&mut self.reproducer);
        for Duplicate { title, body, reproducer } in &mut self.duplicates {
            texts.extend([title, body]);
            tests.extend(reproducer);
        }
        for Reproducer { content, input, before, after, .. } in tests {
            texts.extend([input, before, after].into_iter().flatten().chain([content]));
        }
        if let Some(Trial { head, base, .. }) = &mut self.trial {
            texts.extend(base.iter_mut().chain([head]));
        }
        texts.extend(
            [&mut self.quote, &mut self.suggestion, &mut self.output].into_iter().flatten(),
        );
        texts.extend(&mut self.upheld);
        texts.extend(self.intent.as_mut().map(|ruling| &mut ruling.reason));
        texts.extend(self.suggestion_trial.as_mut().and_then(|trial| trial.detail.as_mut()));
        texts
    }

    /// A maintainer can dismiss a critic's finding or a pattern match, but not a failing test or
    /// build.
    pub fn can_be_dismissed(&self) -> bool {
        self.source == Source::Critic || self.lens != Lens::DoesItRun
    }

    /// `path:line`, or as much of it as is known.
    pub fn location(&self) -> Option<String> {
        let path = self.path.as_ref()?;
        Some(self.line.map_or_else(|| path.clone(), |line| format!("{path}:{line}")))
    }
}

/// Puts the worst first, proven before unproven, then in the order of the files.
pub fn sort(findings: &mut [Finding]) {
    fn rank(finding: &Finding) -> impl Ord {
        let weight = Reverse((finding.severity, finding.is_proven()));
        (weight, &finding.path, finding.line, &finding.id)
    }
    findings.sort_by(|a, b| rank(a).cmp(&rank(b)));
}

impl Side {
    fn is_new(&self) -> bool {
        *self == Self::New
    }
}

impl Gap {
    /// The text that separates a gap's sentences from the settings that follow them.
    const BEFORE_SETTINGS: &str = "`.github/atlasbot.toml` and correct them:\n\n";

    /// A gap that ends with settings for the reader to paste, on lines of their own.
    pub fn with_settings(reason: &str, settings: &str) -> Self {
        let (reason, settings) = (super::text::one_line(reason), settings.trim_end());
        Self(format!("{reason} Or paste these settings into {}{settings}", Self::BEFORE_SETTINGS))
    }

    /// The sentences, and the settings to paste if there are any.
    pub fn parts(&self) -> (&str, Option<&str>) {
        let Some(at) = self.0.find(Self::BEFORE_SETTINGS) else { return (&self.0, None) };
        let (reason, settings) = self.0.split_at(at + Self::BEFORE_SETTINGS.len());
        (reason.trim_end(), Some(settings))
    }

    pub fn new(reason: impl Into<String>) -> Self {
        Self(reason.into())
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Low => "LOW",
            Self::Medium => "MEDIUM",
            Self::High => "HIGH",
            Self::Critical => "CRITICAL",
        })
    }
}
