//! Recognises the failures that the environment explains, and says so in a single gap.

use std::{collections::BTreeSet, sync::LazyLock};

use regex::Regex;

use super::{
    Absent, Evidence, NetworkAccess, Results, TreeRun,
    cause::root_error,
    likeness::{error_outline, is_assertion},
    naming::mentions,
};
use crate::domain::{
    finding::Gap,
    paths::file_name,
    suite::TestResult,
    text::{pattern, shortened},
};

/// The most problems, absent paths and failed recipes that the gap spells out.
const MAX_SHOWN: usize = 3;

static NO_NETWORK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) failure\ in\ name\ resolution | name\ or\ service\ not\ known | EAI_AGAIN
        | getaddrinfo\ ENOTFOUND | network\ is\ unreachable | ENETUNREACH | UnknownHostException
        | (could\ not|couldn't)\ resolve\ host | failed\ to\ lookup\ address | dial\ \w+:\ lookup
        | TypeError:\ fetch\ failed",
    )
});

static REFUSED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)operation not permitted|EPERM"));

/// Some languages' errors give the code alone, and not the call that was refused.
static SOCKET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)socket|listen|connect|urlopen|code: 1,|os error 1\)"));

/// Something about the environment that makes a test fail, whatever the change does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cause<'a> {
    NoSockets,
    NoNetwork,
    /// The reason why a path is absent.
    Absent(&'a str),
    /// Other tests have the same root error, with the change and without it.
    AsAtBase,
}

/// Recognises those causes in the message of a failure.
pub(super) struct Causes<'a> {
    evidence: &'a Evidence,
    /// The errors of the base that the change leaves as they were.
    standing: BTreeSet<String>,
}

/// One thing that went wrong through no fault of the change.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Problem {
    /// A sentence without its full stop.
    what: String,
    error: String,
    /// What the sandbox or the checkout lacks, as a sentence.
    explanation: Option<String>,
}

impl<'a> Causes<'a> {
    pub fn new(evidence: &'a Evidence, base: &Results<'_>, head: &Results<'_>) -> Self {
        let unloaded: BTreeSet<_> = head.load_errors().map(|error| &error.file).collect();
        let failures = base.failures().filter(|test| head.failed(&test.id)).map(TestResult::said);
        let errors = base.load_errors().filter(|error| unloaded.contains(&error.file));
        let messages = failures.chain(errors.map(|error| error.message.as_str()));
        Self { evidence, standing: messages.filter_map(error_outline).collect() }
    }

    pub fn of(&self, message: &str) -> Option<Cause<'a>> {
        if !self.evidence.rules.excuses_the_environment() {
            return None;
        }
        let network = self.evidence.network;
        if network == NetworkAccess::NoSockets
            && REFUSED.is_match(message)
            && SOCKET.is_match(message)
        {
            return Some(Cause::NoSockets);
        }
        if network != NetworkAccess::Host && needs_network(message) {
            return Some(Cause::NoNetwork);
        }
        let error = root_error(message);
        let is_wanted = |absent: &&Absent| {
            let name = file_name(&absent.path);
            absent.path.contains(['/', '.']) && mentions(message, &absent.path)
                || mentions(&error, name)
                || message.contains("git-lfs") && absent.reason.contains("LFS")
        };
        let absent = self.evidence.absent.iter().find(is_wanted);
        let absent = absent.map(|absent| Cause::Absent(&absent.reason));
        absent.or_else(|| self.is_as_at_base(message).then_some(Cause::AsAtBase))
    }

    pub fn is_as_at_base(&self, message: &str) -> bool {
        self.evidence.rules.excuses_the_environment()
            && !self.standing.is_empty()
            && error_outline(message).is_some_and(|error| self.standing.contains(&error))
    }

    /// Whether some error, other than a failed assertion, is there on both sides.
    pub fn has_standing_error(&self) -> bool {
        self.evidence.rules.excuses_the_environment() && !self.standing.is_empty()
    }

    /// The problem `what`, of which a tool said `output`.
    pub fn problem(&self, what: String, output: &str) -> Problem {
        Problem {
            explanation: self.of(output).and_then(Cause::explanation),
            ..Problem::new(what, output)
        }
    }
}

impl Cause<'_> {
    pub fn explanation(self) -> Option<String> {
        let sentence = match self {
            Self::NoSockets => {
                "In the Landlock sandbox a test cannot open an IP socket, even on loopback. \
                 Install bubblewrap, or have the operator set `sandbox.allow_ip = true`."
            }
            Self::NoNetwork => "Tests have no network in the sandbox.",
            Self::Absent(reason) => reason,
            Self::AsAtBase => return None,
        };
        Some(sentence.to_owned())
    }
}

impl Problem {
    pub fn new(what: String, output: &str) -> Self {
        Self { what, error: root_error(output), explanation: None }
    }
}

/// Whether a tool failed because it could not reach another host.
pub(super) fn needs_network(output: &str) -> bool {
    NO_NETWORK.is_match(output)
}

/// The one gap for all `problems`: each root error, what was tried, and the ways out.
pub(super) fn gap(evidence: &Evidence, problems: &[Problem]) -> Gap {
    let mut seen = BTreeSet::new();
    let distinct: Vec<_> = problems.iter().filter(|problem| seen.insert(&problem.error)).collect();
    let mut sentences: Vec<_> = (distinct.iter().take(MAX_SHOWN))
        .map(|Problem { what, error, .. }| format!("{what}{}.", quoted(error)))
        .collect();
    if distinct.len() > MAX_SHOWN {
        sentences.push("The run's JSON receipt has the other errors.".to_owned());
    }
    let mut explanations: BTreeSet<_> =
        problems.iter().filter_map(|problem| problem.explanation.clone()).collect();
    if explanations.is_empty() {
        explanations.extend(evidence.absent.iter().map(|absent| absent.reason.clone()));
    }
    sentences.extend(explanations.into_iter().take(MAX_SHOWN));
    let working = evidence.head.as_ref().filter(|head| head.works());
    if working.is_some_and(TreeRun::has_failures) {
        sentences.push("To allow tests to fail, list them in `verify.known_failures`.".to_owned());
    }
    // No recipe gives the sandbox a network, or makes a wrong value right.
    let is_beyond_recipes = |problem: &Problem| {
        problem.explanation.is_some() || working.is_some() && is_assertion(&problem.error)
    };
    if problems.iter().all(is_beyond_recipes) {
        return Gap(sentences.join(" "));
    }

    let tried = evidence.recipe.iter().flat_map(|recipe| &recipe.failed).take(MAX_SHOWN);
    sentences.extend(tried.map(|recipe| {
        let command = shortened(&recipe.command, 200);
        format!(
            "atlasbot tried the commands from {}, where `{command}` failed{}.",
            recipe.source,
            quoted(&recipe.error)
        )
    }));
    sentences.push(
        "To have atlasbot find test settings that work, comment `/atlasbot setup` or run \
         `atlasbot setup`."
            .to_owned(),
    );
    let text = sentences.join(" ");
    match evidence.recipe.as_ref().filter(|recipe| !recipe.settings.trim().is_empty()) {
        Some(recipe) => Gap::with_settings(&text, &recipe.settings),
        None => Gap(format!(
            "{text} Or set `verify.setup` and `verify.command` in `.github/atlasbot.toml`."
        )),
    }
}

/// A root error, to go at the end of a sentence.
fn quoted(error: &str) -> String {
    match (error.is_empty(), error.contains('`')) {
        (true, _) => String::new(),
        (false, true) => format!(": {}", error.trim_end_matches('.')),
        (false, false) => format!(": `{error}`"),
    }
}
