//! Reads the first line of a request, which may be written like a commit's: its label, what it is
//! about, and whether it reports a fault.

use std::{collections::BTreeSet, slice, sync::LazyLock};

use regex::Regex;

use super::{
    text::pattern,
    words::{is_among, split_names},
};

/// Something other than behaviour that a request can be about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Prose,
    Types,
    Logging,
    Layout,
    Lint,
    /// What things are called, and where they are.
    Names,
    Tests,
    Tooling,
    /// Tidying of any sort.
    Upkeep,
}

/// For each topic: the verbs that ask for it, the nouns that name it at the end of a phrase, and the
/// words that mean it anywhere. "The comment parser" is a parser, but "mypy" is always mypy.
const TOPICS: [(Topic, [&str; 3]); 9] = [
    (
        Topic::Prose,
        [
            "document clarify explain describe mention note comment reword rephrase link credit",
            "doc docs comment comments note notes link links url urls example examples wording \
         description reference references todo todos fixme guide badge badges \
         instructions mention mentions license licence authors template",
            "docstring docstrings documentation readme changelog jsdoc tsdoc rustdoc godoc copyright",
        ],
    ),
    (
        Topic::Types,
        [
            "annotate type",
            "type types hint hints annotation annotations signature signatures overload overloads \
         generic generics union unions interface interfaces stubs typed",
            "typing typings typehint typehints mypy pyright tsc readonly pep deprecated must_use",
        ],
    ),
    (
        Topic::Logging,
        ["log trace warn", "log logs logger tracing debug warning noise noisy", "logging verbose"],
    ),
    (
        Topic::Layout,
        [
            "format reformat indent wrap",
            "format formatting style indentation whitespace spacing newline newlines quotes commas \
         semicolons import imports",
            "black prettier rustfmt gofmt gofumpt fmt isort pep8",
        ],
    ),
    (
        Topic::Lint,
        [
            "lint",
            "lint lints linting linter linters warnings",
            "clippy ruff flake8 pylint pyflakes eslint biome golangci golint staticcheck vet mypy \
         pyright",
        ],
    ),
    (Topic::Names, ["rename move relocate extract split", "name names naming", "misnamed"]),
    (
        Topic::Tests,
        [
            "test cover",
            "testing spec specs coverage assertion assertions fixture fixtures snapshot \
         snapshots doctest doctests benchmark benchmarks",
            "test tests flaky flakiness",
        ],
    ),
    (
        Topic::Tooling,
        [
            "bump pin unpin release upgrade",
            "build config configuration dependency dependencies deps requirements version packaging \
         metadata workflow workflows action actions hook hooks script scripts",
            "ci editorconfig gitignore gitattributes dockerfile makefile dependabot lockfile msrv tox renovate travis appveyor",
        ],
    ),
    (
        Topic::Upkeep,
        [
            "chore tidy clean cleanup refactor polish nit",
            "cleanup nits grammar",
            "typo typos spelling misspelling misspelled",
        ],
    ),
];

const COURTESIES: &str = "please pls kindly can could would will you also just now";

/// Words that end a phrase without saying what it is about: "a type *error*", "a log *line*".
const VAGUE: &str = "error errors issue issues problem problems failure failures line lines message \
    messages statement statements call calls level levels file files entry string strings case cases \
    suite output section order is are fail fails failing wrong broken missing outdated again too";

const PREPOSITIONS: &str = "in to of for from on at by about into and or";

/// Words after which a clause only gives a reason, a condition or an extra.
const SUBORDINATORS: &str = "when if that so which because as per with according after before while \
    where unless whether until see match matches described documented specified says explaining describing saying";

/// Words with which a second demand begins, as in "fix the typo and *the* total".
const OPENERS: &str = "the a an its fix add implement make change handle support remove update raise \
    reject allow use";

static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^\W*(?:(?<label>[\w./-]+)(?:\((?<scope>[^)]*)\))?!?:\s+|\[(?<tag>[\w./ -]+)\]:?\s*)")
});

static CLAUSE_END: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[,;:.]\s+(and |then )?| (and|then|but|because|since|&|\+|-|—) "));

/// A linter's name for a warning, such as `E501` or `no-unused-vars`.
static LINT_CODE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b[A-Z]{1,4}\d{3,4}\b.* (warning|lint|violation)|\b[EFW]\d{3}\b|\bSA\d{4}\b|\b(no|prefer)-[a-z-]+\W* (warning|rule|lint)|(compiler|lint|deprecation) warning|[uU]nused (\w+ )?(import|var|arg|param|func|code|field|method|const|type)",
    )
});

/// A version of a language or a tool that is to be supported, or no longer.
static PLATFORM: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(support|drop)\b.* v?\d+\.\d"));

/// A statement that something goes wrong.
static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) \S \s (crashes|panics|fails|hangs|segfaults|deadlocks|leaks|overflows|breaks|loses|ignores|misses|skips)\b
        | \b (is|are|gets?|comes\ out) \ (\w+ly\ |still\ |always\ )?
            (wrong|incorrect|broken|ignored|lost|off\ by|too\ (high|low)|not\ (applied|working|handled|respected))\b
        | \w s \ (the\ |an?\ )? (wrong|incorrect)\b | \w (s|ed) \ (wrongly|incorrectly)\b
        | \b (returns|gives|shows|prints|yields|produces|raises|throws|costs) \b .* \b (instead\ of|rather\ than)\b
        | \S \s (raises|throws) \ (an?\ )? \w* (error|exception)\b
        | \S \s (does\ ?n.?t|do\ ?n.?t|does\ not|do\ not|no\ longer|never) \ (work|get|appl|return|handle|respect|load|parse|show|round|match|stop)
        | \S \s should(n.?t|\ not|\ return|\ give|\ be\ \d)",
    )
});

static FAULT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(bug|crash(es|ing)?|panic(king)?|segfault|deadlock|regression|off.by.one|infinite loop|wrong|incorrect)\b",
    )
});

static BUG_REPORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?is)\bexpected\b.{1,200}\b(got|actual)\b|steps to reproduce|traceback \(most recent")
});

pub struct Title<'a> {
    text: &'a str,
    /// The `fix` and the `api` of "fix(api): …", in lower case. Either may be empty.
    pub label: String,
    scope: String,
    /// The rest of the first line.
    pub subject: &'a str,
}

impl<'a> Title<'a> {
    pub fn of(text: &'a str) -> Self {
        let line = text.trim_start().lines().next().unwrap_or_default();
        let found = LABEL.captures(line);
        let part = |name| Some(found.as_ref()?.name(name)?.as_str().to_lowercase());
        let label = part("label").or(part("tag")).unwrap_or_default();
        let subject = &line[found.as_ref().map_or(0, |it| it[0].len())..];
        Self { text, label, scope: part("scope").unwrap_or_default(), subject }
    }

    /// What the request is about. This is empty if any of its demands is about something else.
    pub fn topics(&self) -> BTreeSet<Topic> {
        let mut demands: Vec<BTreeSet<_>> = Vec::new();
        for clause in CLAUSE_END.split(self.subject) {
            let words = Vec::from_iter(words(clause));
            match demands
                .last_mut()
                .filter(|_| !words.first().is_some_and(|it| is_among(it, OPENERS)))
            {
                Some(demand) => demand.extend(topics_of(&words)),
                None => demands.push(topics_of(&words)),
            }
        }
        if let Some(first) = demands.first_mut().filter(|_| LINT_CODE.is_match(self.subject)) {
            first.insert(Topic::Lint);
        }
        if let Some(first) = demands.first_mut().filter(|_| PLATFORM.is_match(self.subject)) {
            first.insert(Topic::Tooling);
        }
        let mut topics = topics_of(slice::from_ref(&self.label));
        topics.extend(topics_of(slice::from_ref(&self.scope)));
        if demands.iter().all(|demand| !demand.is_empty()) {
            topics.extend(demands.into_iter().flatten());
        }
        topics
    }

    /// Whether a main clause states that something goes wrong. If the title `is_order`, then "add a
    /// check *that* fails" describes what is wanted.
    pub fn complains(&self, is_order: bool) -> bool {
        let ends =
            if is_order { "when if so unless until that which" } else { "when if so unless until" };
        let subject = self.subject.to_lowercase();
        let main_clause = |clause: &str| {
            Vec::from_iter(clause.split_whitespace().take_while(|it| !is_among(it, ends))).join(" ")
        };
        CLAUSE_END.split(&subject).any(|clause| COMPLAINT.is_match(&main_clause(clause)))
            || !is_order && BUG_REPORT.is_match(self.text)
    }

    /// Whether the title names a fault, as "handle the crash" does.
    pub fn names_a_fault(&self) -> bool {
        FAULT.is_match(&self.subject.to_lowercase())
    }
}

fn topics_of(clause: &[String]) -> BTreeSet<Topic> {
    let main = clause.split(|word| is_among(word, SUBORDINATORS)).next().unwrap_or_default();
    let is_telling = |word: &&String| !is_among(word, VAGUE) && word.contains(char::is_alphabetic);
    let phrases = main.split(|word| is_among(word, PREPOSITIONS));
    let heads = Vec::from_iter(phrases.filter_map(|it| it.iter().rfind(is_telling)));
    let is_meant = |[verbs, nouns, anywhere]: &[&str; 3]| {
        main.first().is_some_and(|word| is_among(word, verbs))
            || heads.iter().any(|word| is_among(word, nouns))
            || main.iter().any(|word| is_among(word, anywhere))
    };
    let names_a_test =
        heads.iter().any(|word| word.starts_with("test_") || word.ends_with("_test"));
    let topics = TOPICS.iter().filter(|(_, lists)| is_meant(lists)).map(|(topic, _)| *topic);
    topics.chain(names_a_test.then_some(Topic::Tests)).collect()
}

/// The words of a line in lower case, without leading courtesies such as "please".
pub(super) fn words(line: &str) -> impl Iterator<Item = String> {
    split_names(line)
        .map(|word| word.trim_matches('_').to_lowercase())
        .filter(|word| !word.is_empty())
        .skip_while(|word| is_among(word, COURTESIES))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{Topic::*, *};
    use crate::domain::testing::{seeded, soup};

    #[test]
    fn a_title_is_about_the_ends_of_its_phrases() {
        for (text, topic) in [
            ("Fix typo in docstring", Prose),
            ("Fix the wrong default in the comment", Prose),
            ("Clarify when paging stops", Prose),
            ("fix(docs): second page", Prose),
            ("Add type hints", Types),
            ("Add parameter and return annotations", Types),
            ("add a log line when an order is refused", Logging),
            ("fix: lint", Lint),
            ("Fix E501 in shop.py", Lint),
            ("Fix clippy::needless_return", Lint),
            ("fix: rename cost to price", Names),
            ("Fix test_paging on Windows", Tests),
            ("Add an .editorconfig", Tooling),
            ("Add support for Python 3.15", Tooling),
            ("Fix the return type (#293)", Types),
            ("chore: odds and ends", Upkeep),
        ] {
            assert!(Title::of(text).topics().contains(&topic), "{text}");
        }
    }

    #[test]
    fn a_mention_is_no_topic() {
        for text in [
            "fix the comment parser",
            "fix log rotation",
            "fix unused coupons",
            "add paging with tests",
            "fix the discount and add a test",
            "fix the typo and the discount",
            "fix paging as described in the README",
            "fix the total when the type is unknown",
        ] {
            assert_eq!(Title::of(text).topics(), BTreeSet::new(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_further_demand_for_behaviour_leaves_no_topic(
            start in soup("fix ¦the ¦typo ¦docs ¦and ¦, ¦in ¦lint ¦when ¦E501 ", 8),
        ) {
            let start = start.replace(['\n', '\r', ':', '['], " ");
            let text = format!("{start} x; fix the total");
            prop_assert!(Title::of(&text).topics().is_empty());
        }
    }
}
