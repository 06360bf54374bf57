//! What maintainers' own words ask for about the existing tests. No model's words count here.

use std::collections::BTreeSet;

use regex::{Captures, Regex};

use super::{
    naming::mentions,
    phrases::{
        ACCEPTS, ADDS, ADDS_NO_BEHAVIOUR, EXPECTS_AN_ERROR, MARKS, NEGATED, REFERENCE, REFUSES,
        REMOVES, SENTENCE_END, SOME_TESTS, UPDATES_TESTS, WEAKENS,
    },
};
use crate::domain::{
    paths::file_name,
    request::Request,
    words::{is_among, parts, words},
};

const COMMON: &str = "a an the and or of to in on at by for from with is are be it as not no if \
                      this that self test tests assert expect get set new";

/// Words for code that is to go, whatever it is called.
const UNWANTED: &str = "deprecated deprecation deprecations unused dead obsolete legacy revert";

/// The phrases with which a maintainer accepts a loss. The files follow.
pub const ACCEPT_REMOVED: &str = "accept the removed tests in";
pub const ACCEPT_WEAKER: &str = "accept the weaker checks in";
pub const ACCEPT_UNTESTED: &str = "accept the untested code in";

pub(super) struct Asks {
    pub updates_tests: bool,
    pub adds_something: bool,
    /// All of the text, in lower case.
    text: String,
    words: BTreeSet<String>,
    /// The sentences, without what they forbid.
    sentences: Vec<String>,
    /// The words that say what is to be removed.
    removals: BTreeSet<String>,
}

impl Asks {
    pub fn of(request: &Request) -> Self {
        let criteria = request.criteria.iter().filter(|criterion| **criterion != request.text);
        let texts = [&request.text].into_iter().chain(criteria).chain(&request.remarks);
        let text = Vec::from_iter(texts.map(|text| text.to_lowercase())).join("\n");
        let text = REFERENCE.replace_all(&text, "").into_owned();
        let sentences =
            SENTENCE_END.split(&text).map(|it| NEGATED.replace_all(it, "").trim().to_owned());
        let sentences = Vec::from_iter(sentences);
        let removals = sentences.iter().filter_map(|sentence| REMOVES.find(sentence));
        Self {
            updates_tests: sentences.iter().any(|it| UPDATES_TESTS.is_match(it)),
            adds_something: sentences
                .iter()
                .any(|it| ADDS.is_match(&ADDS_NO_BEHAVIOUR.replace_all(it, ""))),
            words: words(&text).map(str::to_owned).collect(),
            removals: removals.flat_map(|it| words(it.as_str())).map(str::to_owned).collect(),
            sentences,
            text,
        }
    }

    pub fn says(&self, word: &str) -> bool {
        is_named(word, &self.words)
    }

    /// Whether the text names a value: by half of its words, or by quoting a literal whole.
    pub fn names(&self, value: &BTreeSet<String>) -> bool {
        let (single, literals): (Vec<_>, Vec<_>) =
            value.iter().partition(|piece| is_one_word(piece));
        let telling =
            Vec::from_iter(single.into_iter().filter(|it| !is_among(&it.to_lowercase(), COMMON)));
        let named = telling.iter().filter(|word| self.says(word)).count();
        let is_quoted = |it: &&String| it.len() > 2 && mentions(&self.text, &it.to_lowercase());
        named > 0 && named * 2 >= telling.len() || literals.iter().any(is_quoted)
    }

    /// Whether the text says in plain words how the check that `was` became what it is `now`: that
    /// an error comes or goes, or which marks do.
    pub fn describes(&self, was: &str, now: &str) -> bool {
        let says = |phrase: &Regex| self.sentences.iter().any(|it| phrase.is_match(it));
        let expects_an_error = |code: &str| EXPECTS_AN_ERROR.is_match(code);
        let differs_only_in = |marks: &[&str]| {
            let without = |code: &str| {
                marks.iter().chain([&" "]).fold(code.to_owned(), |code, it| code.replace(it, ""))
            };
            was != now && without(was) == without(now)
        };
        let named = MARKS.iter().filter(|(name, _)| self.says(name));
        let named = Vec::from_iter(named.flat_map(|(_, marks)| marks.iter().copied()));
        match (expects_an_error(was), expects_an_error(now)) {
            (false, true) => !was.is_empty() && says(&REFUSES),
            (true, false) => says(&ACCEPTS),
            _ => !named.is_empty() && differs_only_in(&named),
        }
    }

    /// Whether the text asks for the removal of one of `gone`. If it names none of the
    /// `removed_names` in full, it may describe them.
    pub fn removes(&self, gone: &BTreeSet<String>, removed_names: &BTreeSet<String>) -> bool {
        let is_asked = |name: &String| {
            !is_among(&name.to_lowercase(), COMMON) && is_named(name, &self.removals)
        };
        let is_described = |name: &String| {
            let is_like = |part: String| {
                part.len() > 3 && self.removals.iter().any(|it| shares_a_stem(it, &part))
            };
            parts(name).any(is_like)
                || removed_names.contains(name)
                    && self.removals.iter().any(|it| is_among(it, UNWANTED))
        };
        gone.iter().any(is_asked)
            || gone.iter().any(is_described) && !removed_names.iter().any(is_asked)
    }

    /// Whether the text asks for the removal of something that has each of the words of `value`.
    pub fn removes_value(&self, value: &BTreeSet<String>) -> bool {
        let mut single = value.iter().filter(|piece| is_one_word(piece)).peekable();
        single.peek().is_some() && single.all(|word| is_named(word, &self.removals))
    }

    /// Whether the text asks for the removal of the test `name` in the file `path`.
    pub fn removes_test(&self, path: &str, name: &str) -> bool {
        self.accepts(ACCEPT_REMOVED, path)
            || self.weakenings().filter(|it| it.name("loosen").is_none()).any(|found| {
                let (object, rest) =
                    (&found["object"], found.name("rest").map_or("", |it| it.as_str()));
                let is_of_tests = words(object).any(|word| is_among(word, "test tests spec specs"));
                let title = String::from_iter(parts(path).chain(parts(name)));
                let is_telling =
                    |word: &&str| !is_among(word, COMMON) && !is_among(word, "spec specs");
                let mut topic = words(object).filter(is_telling).peekable();
                refers_to(object, path, name)
                    || is_of_tests && refers_to(rest, path, name)
                    || is_of_tests && topic.peek().is_some() && topic.all(|it| title.contains(it))
            })
    }

    /// Whether the text takes back behaviour that a test of this `path` and `name` may be about.
    pub fn withdraws(&self, path: &str, name: &str) -> bool {
        let is_about = |part: String| {
            !is_among(&part, COMMON) && self.removals.iter().any(|it| shares_a_stem(it, &part))
        };
        let ends_support = self.removals.iter().any(|it| is_among(it, "support deprecated"));
        words(&self.text).next() == Some("revert")
            || ends_support && parts(path).chain(parts(name)).any(is_about)
    }

    /// Whether the text asks for some tests to be removed, and does not say which.
    pub fn removes_some_tests(&self) -> bool {
        self.weakenings().any(|it| it.name("rest").is_none() && SOME_TESTS.is_match(&it["object"]))
    }

    /// Whether the text asks for fewer or looser checks in the test `name` in the file `path`.
    pub fn loosens_test(&self, path: &str, name: &str) -> bool {
        self.accepts(ACCEPT_WEAKER, path)
            || self.weakenings().any(|found| {
                let is_of_checks =
                    |word| is_among(word, "assertion assertions assert check checks case cases");
                (found.name("loosen").is_some() || words(&found["object"]).any(is_of_checks))
                    && refers_to(&found[0], path, name)
            })
    }

    fn weakenings(&self) -> impl Iterator<Item = Captures<'_>> {
        self.sentences.iter().filter_map(|sentence| WEAKENS.captures(sentence))
    }

    /// Whether `phrase` is followed by `path`, or by a folder that holds it.
    pub fn accepts(&self, phrase: &str, path: &str) -> bool {
        let path = path.to_lowercase();
        let holds = |entry: &str| entry == "*" || path.starts_with(&format!("{entry}/"));
        let mut lists = self.sentences.iter().filter_map(|it| it.strip_prefix(phrase));
        lists.any(|list| mentions(list, &path) || list.split_whitespace().any(holds))
    }
}

fn is_one_word(text: &str) -> bool {
    words(text).next() == Some(text)
}

/// A test's title counts only where it cannot be an ordinary word.
fn refers_to(text: &str, path: &str, name: &str) -> bool {
    let file = file_name(path).to_lowercase();
    let is_distinct = parts(name).count() > 1;
    is_distinct && mentions(text, &name.to_lowercase())
        || mentions(text, &file) && !text.contains(&format!("{file}::"))
}

/// A name such as `max_size` is also named by "the max size".
fn is_named(name: &str, said: &BTreeSet<String>) -> bool {
    let has = |word: &str| said.contains(word) || said.contains(&format!("{word}s"));
    let parts = Vec::from_iter(parts(name));
    let is_compound = parts.len() > 1 && name.contains(char::is_alphabetic);
    said.contains(&name.to_lowercase())
        || name.strip_suffix(".0").is_some_and(|whole| said.contains(whole))
        || (is_compound || name.len() > 3 && parts.len() == 1) && parts.iter().all(|part| has(part))
}

fn shares_a_stem(a: &str, b: &str) -> bool {
    let shared = a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count();
    shared >= 4 && shared + 1 >= a.len().min(b.len())
}
