//! Ranks skills for a request, with reasons. The ranking is pure and deterministic.
//!
//! A word's weight depends on the field that it is in, and on how few skills have it. One word
//! shared with a description is never enough, or a citation formatter would be chosen to fix
//! pagination. Nor is a word that the request only says in passing.

mod subject;
mod terms;

#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeSet, HashMap},
    fmt,
    sync::LazyLock,
};

use regex::Regex;
use serde::Serialize;

use super::{Provenance, Skill, skill::Header};
use crate::domain::{policy, request::Request, scope::Paths, text::pattern};
use subject::Parts;
use terms::{is_filler, is_generic, is_specific, language, opening, stem, words};

const THRESHOLD: f64 = 2.0;
const GENERIC_WEIGHT: f64 = 0.25;
/// The lowest score for a match of a whole trigger. It passes the threshold even if the trigger's
/// words are common, but is less than a match of the name.
const LEAST_FOR_A_TRIGGER: f64 = 2.75;
const LANGUAGE_POINTS: f64 = 2.5;
const PATH_POINTS: f64 = 3.0;
/// The factor for a skill about one language, when the work is in other languages.
const WRONG_LANGUAGE: f64 = 0.3;
/// The factor for built-in skills, which ranks a team's own skill on a subject above ours.
const BUILT_IN_WEIGHT: f64 = 0.8;
/// A long text shares some word with every skill, so only its opening is read.
const MAX_TERMS: usize = 48;
/// These teach an outside agent to drive atlasbot, and are of no use to its own coder.
pub const ABOUT_US: [&str; 3] = ["atlas", "atlas-resume", "atlas-weave"];

/// Matches the point where a description turns from what a skill does to when to use it.
static OCCASION: LazyLock<Regex> =
    LazyLock::new(|| pattern("use (?:when|this|for|it)|used when|trigger"));

/// What is to be done, and in which files.
#[derive(Debug, Default)]
pub struct Query {
    pub text: String,
    pub paths: Vec<String>,
}

#[derive(Serialize)]
pub struct Choice<'a> {
    #[serde(flatten)]
    pub skill: &'a Skill,
    pub score: f64,
    pub reasons: Vec<Reason>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "in", content = "matched", rename_all = "lowercase")]
pub enum Reason {
    Pinned,
    Name(String),
    Triggers(String),
    Description(String),
    Language(String),
    Path(String),
}

/// Where a skill has a word, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Field {
    Description,
    /// The triggers, and the part of the description that says when to use the skill.
    Triggers,
    Name,
}

/// A query that has been split into terms for matching.
struct QueryTerms<'a> {
    /// All of the request in lower case, with its names from the code.
    text: &'a str,
    /// Every stem of the subject in order, for finding phrases.
    subject: Vec<&'a str>,
    /// The same for the details.
    details: Vec<&'a str>,
    /// How many of `words` are the subject's. They come first.
    subject_words: usize,
    /// The words that are not filler, as they were written. `by_stem` maps each stem to its index
    /// here.
    words: Vec<&'a str>,
    by_stem: HashMap<&'a str, usize>,
    /// The first bytes of each of `words`. They rule out most of a library's words without
    /// stemming.
    openings: Vec<u32>,
    languages: BTreeSet<&'static str>,
    paths: &'a [String],
}

/// The skills that fit, best first, after the pinned ones.
pub fn rank<'a>(
    skills: impl Iterator<Item = &'a Skill>,
    query: &Query,
    overrides: &policy::Skills,
) -> Vec<Choice<'a>> {
    let parts = Parts::of(&query.text);
    let wanted = QueryTerms::of(&parts, &query.paths);
    let skills: Vec<_> =
        skills.filter(|skill| !overrides.exclude.contains(&skill.header.name)).collect();
    let found: Vec<_> = skills.iter().map(|skill| wanted.found_in(&skill.header)).collect();
    let weights = wanted.weights(&found);

    let mut ranked = Vec::new();
    for (&skill, found) in skills.iter().zip(&found) {
        let boost = overrides.boost.get(skill.name()).copied().unwrap_or(1.0);
        let in_category = overrides.categories.is_empty()
            || skill.header.category.as_ref().is_some_and(|own| {
                overrides.categories.iter().any(|c| c.eq_ignore_ascii_case(own))
            });
        if !in_category
            || ABOUT_US.contains(&skill.name())
            || overrides.pin.contains(&skill.header.name)
        {
            continue;
        }
        if let Some((points, reasons)) = wanted.score(&skill.header, found, &weights) {
            let score = points
                * boost
                * if skill.origin == Provenance::BuiltIn { BUILT_IN_WEIGHT } else { 1.0 };
            ranked.extend((score >= THRESHOLD).then_some(Choice { skill, score, reasons }));
        }
    }
    ranked.sort_by(|a, b| {
        b.score.total_cmp(&a.score).then_with(|| a.skill.name().cmp(b.skill.name()))
    });

    let mut seen = BTreeSet::new();
    let pins = overrides
        .pin
        .iter()
        .filter(|name| seen.insert(*name) && overrides.boost.get(*name) != Some(&0.0));
    let pinned = pins.filter_map(|name| skills.iter().find(|skill| skill.name() == name));
    pinned
        .map(|&skill| Choice { skill, score: 0.0, reasons: vec![Reason::Pinned] })
        .chain(ranked)
        .collect()
}

/// Whether a request with this text could select any skill. One common word cannot.
pub fn can_select(text: &str) -> bool {
    let text = text.to_lowercase();
    words(&text).count() > 1 || words(&text).any(is_specific)
}

impl Query {
    /// `paths` are the files known to be involved. The request's scope and any files that it names
    /// are added.
    pub fn of(request: &Request, mut paths: Vec<String>) -> Self {
        let criteria = request.criteria.iter().filter(|criterion| **criterion != request.text);
        let text = criteria.fold(request.text.clone(), |text, criterion| text + "\n" + criterion);
        let named =
            text.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
        paths.extend(named.filter(|word| word.contains(['.', '/'])).map(str::to_owned));
        paths.extend_from_slice(request.scope.patterns());
        Self { text, paths }
    }
}

impl<'a> QueryTerms<'a> {
    fn of(Parts { whole: text, subject, details }: &'a Parts, paths: &'a [String]) -> Self {
        let (mut telling, mut by_stem) = (Vec::new(), HashMap::new());
        let [subject_words, _] = [subject, details].map(|part| {
            // As a word, "go" is usually a verb. It counts as a language, below, where it is one.
            for word in words(part).filter(|word| !is_filler(word) && *word != "go") {
                if telling.len() < MAX_TERMS && !by_stem.contains_key(stem(word)) {
                    by_stem.insert(stem(word), telling.len());
                    telling.push(word);
                }
            }
            telling.len()
        });
        let is_about_go = [".go", "in go", "go code", "go.mod", "go module"]
            .iter()
            .any(|sign| text.contains(sign));
        let named = words(text).filter(|word| *word != "go" || is_about_go);
        let extensions = paths.iter().filter_map(|path| Some(path.rsplit_once('.')?.1));
        let languages = named.chain(extensions).filter_map(language).collect();
        Self {
            text,
            subject: words(subject).map(stem).collect(),
            details: words(details).map(stem).collect(),
            subject_words,
            openings: telling.iter().copied().map(opening).collect(),
            words: telling,
            by_stem,
            languages,
            paths,
        }
    }

    /// For each word of the query, the strongest field in which the skill has it.
    fn found_in(&self, header: &Header) -> Vec<Option<Field>> {
        let description = header.description.to_lowercase();
        let occasion = OCCASION.find(&description).map_or(description.len(), |at| at.start());
        let (what, when) = description.split_at(occasion);
        let triggers = header.triggers.join(" ").to_lowercase();

        let mut found = vec![None; self.words.len()];
        let fields = [
            (what, Field::Description),
            (when, Field::Triggers),
            (&triggers, Field::Triggers),
            (&header.name, Field::Name),
        ];
        for (text, field) in fields {
            let likely = words(text).filter(|word| self.openings.contains(&opening(word)));
            for &index in likely.filter_map(|word| self.by_stem.get(stem(word))) {
                found[index] = Some(field);
            }
        }
        found
    }

    /// The weight of each word, from 1 for a word that one skill has down to near 0 for one that
    /// all have.
    fn weights(&self, found: &[Vec<Option<Field>>]) -> Vec<f64> {
        // A small library cannot show that a word is common, so it is counted as 100 skills.
        let all = found.len().max(100) as f64;
        let weight = |(index, word): (usize, &&str)| {
            let having =
                found.iter().filter(|fields| fields[index].is_some()).count().max(1) as f64;
            let rarity = ((all + 1.0) / having).ln() / (all + 1.0).ln();
            rarity * if is_generic(stem(word)) { GENERIC_WEIGHT } else { 1.0 }
        };
        self.words.iter().enumerate().map(weight).collect()
    }

    /// Scores one skill. Returns `None` if the matches could be a coincidence.
    fn score(
        &self,
        header: &Header,
        found: &[Option<Field>],
        weights: &[f64],
    ) -> Option<(f64, Vec<Reason>)> {
        let (mut points, mut reasons, mut telling) = (0.0, Vec::new(), 0);
        let matches = self.words.iter().zip(found).zip(weights).enumerate();
        for (index, ((word, field), weight)) in matches {
            let (worth, reason): (f64, fn(String) -> Reason) = match field {
                Some(Field::Name) => (3.0, Reason::Name),
                Some(Field::Triggers) => (2.0, Reason::Triggers),
                Some(Field::Description) => (1.0, Reason::Description),
                None => continue,
            };
            points += worth * weight;
            telling += usize::from(index < self.subject_words && !is_generic(stem(word)));
            reasons.push(reason((*word).to_owned()));
        }
        let mut convincing =
            telling >= 2 || (found.contains(&Some(Field::Name)) && self.names(header));

        if let Some(trigger) = self.trigger_among(&header.triggers) {
            points = LEAST_FOR_A_TRIGGER.max(points);
            convincing = true;
            reasons.extend(
                trigger.contains([' ', '-', '_', '.']).then(|| Reason::Triggers(trigger.clone())),
            );
        }
        if let Some(path) = self.path_within(&header.paths) {
            points += PATH_POINTS;
            convincing = true;
            reasons.push(Reason::Path(path.clone()));
        }
        let own: Vec<_> = header
            .languages
            .iter()
            .map(String::as_str)
            .chain(words(&header.name))
            .filter_map(language)
            .collect();
        match own.iter().find(|own| self.languages.contains(*own)) {
            Some(shared) => {
                // A skill that is about nothing but a language fits any work in it.
                let is_general = subject_of(&header.name).all(|word| language(word).is_some());
                convincing |= is_general;
                let is_counted = self.by_stem.contains_key(stem(shared));
                points += if is_general && !is_counted { LANGUAGE_POINTS } else { 1.0 };
                reasons.push(Reason::Language((*shared).to_owned()));
            }
            None if !own.is_empty() && !self.languages.is_empty() => points *= WRONG_LANGUAGE,
            None => {}
        }
        convincing.then_some((points, reasons))
    }

    /// Whether the request's subject has the skill's. That is its whole name, or the first
    /// specific word of its name if its description has that word too.
    fn names(&self, header: &Header) -> bool {
        let is_wanted =
            |word: &str| self.by_stem.get(stem(word)).is_some_and(|at| *at < self.subject_words);
        let subject = subject_of(&header.name).find(|word| language(word).is_none());
        subject.filter(|subject| is_wanted(subject)).is_some_and(|subject| {
            words(&header.name).all(is_wanted)
                || words(&header.description.to_lowercase()).any(|word| stem(word) == stem(subject))
        })
    }

    /// A trigger that the request is about. In the details, one word takes a second trigger. A
    /// trigger that is itself a name from the code counts wherever it is spelled.
    fn trigger_among<'t>(&self, triggers: &'t [String]) -> Option<&'t String> {
        let in_subject = triggers.iter().find(|trigger| has_phrase(&self.subject, trigger));
        let in_details = Vec::from_iter(triggers.iter().filter(|it| has_phrase(&self.details, it)));
        let is_enough = |trigger: &&String| in_details.len() > 1 || words(trigger).count() > 1;
        let is_spelled = |trigger: &&String| {
            trigger.contains(['_', '.'])
                && words(trigger).count() > 1
                && self.text.contains(&trigger.to_lowercase())
        };
        in_subject
            .or_else(|| in_details.iter().copied().find(is_enough))
            .or_else(|| triggers.iter().find(is_spelled))
    }

    fn path_within(&self, patterns: &[String]) -> Option<&String> {
        if patterns.is_empty() || self.paths.is_empty() {
            return None;
        }
        let covered = Paths::new(patterns).ok()?;
        self.paths.iter().find(|path| covered.contains(path))
    }
}

fn has_phrase(sequence: &[&str], phrase: &str) -> bool {
    let phrase = phrase.to_lowercase();
    let stems: Vec<_> = words(&phrase).map(stem).collect();
    let is_telling = stems.len() > 1 || stems.first().is_some_and(|only| !is_generic(only));
    is_telling && sequence.windows(stems.len()).any(|window| window == stems)
}

fn subject_of(name: &str) -> impl Iterator<Item = &str> {
    words(name).filter(|word| is_specific(word))
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pinned => f.write_str("pinned"),
            Self::Name(word) => write!(f, "\"{word}\" in its name"),
            Self::Triggers(word) => write!(f, "\"{word}\" in its triggers"),
            Self::Description(word) => write!(f, "\"{word}\" in its description"),
            Self::Language(language) => write!(f, "the work is in {language}"),
            Self::Path(path) => write!(f, "{path} is in scope"),
        }
    }
}
