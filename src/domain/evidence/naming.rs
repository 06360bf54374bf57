//! Whether people's words refer to a test: in the request, a finding or `verify.known_failures`.

use super::{Terms, results::home};
use crate::domain::{paths::file_name, suite::TestResult};

/// Words that come before a program's own name.
const LAUNCHERS: [&str; 15] = [
    "sh", "bash", "make", "python", "python3", "-m", "uv", "npm", "npx", "pnpm", "yarn", "run",
    "exec", "cargo", "go",
];

impl Terms<'_> {
    /// Whether `verify.known_failures` covers a test's id or a file's path.
    pub fn excuses(&self, name: &str) -> bool {
        self.known_failures.iter().any(|entry| covers(entry, name))
    }

    /// Whether the change was asked to make this test pass.
    pub(super) fn names_test(&self, test: &TestResult) -> bool {
        let command = self.request.verify_cmd.as_deref();
        self.texts().chain(command).any(|text| mentions(text, test.id.bare()))
            || self.names_file(home(test))
    }

    /// Whether the change was asked to make this command pass, as in "fix the mypy errors".
    pub(super) fn names_command(&self, command: &str) -> bool {
        let words = command.split_whitespace().map(file_name);
        let mut programs = words.filter(|word| !word.contains('=') && !LAUNCHERS.contains(word));
        let program = programs.next().unwrap_or(command);
        self.request.verify_cmd.as_deref() == Some(command)
            || self.texts().any(|text| mentions(text, program))
    }

    /// Whether a whole file is named, rather than one test in it.
    pub(super) fn names_file(&self, path: &str) -> bool {
        let mut reproducers = self.targets.iter().filter_map(|target| target.reproducer.as_ref());
        let name = file_name(path);
        let mut texts = self.texts().chain(self.request.verify_cmd.as_deref());
        reproducers.any(|reproducer| reproducer.path == path)
            || name.contains('.')
                && texts.any(|text| what_follows(text, name).any(|s| !s.starts_with("::")))
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        let findings = self.targets.iter().flat_map(|target| [&target.title, &target.body]);
        [&self.request.text].into_iter().chain(&self.request.criteria).chain(findings).map(|s| &**s)
    }
}

pub(super) fn mentions(text: &str, name: &str) -> bool {
    what_follows(text, name).any(|rest| !rest.starts_with(".py"))
}

/// The rest of `text` after each place where `name` stands as a whole word.
fn what_follows<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    text.match_indices(name).filter_map(move |(at, _)| {
        let rest = &text[at + name.len()..];
        let is_whole = !text[..at].ends_with(is_word) && !rest.starts_with(is_word);
        (is_whole && !name.is_empty()).then_some(rest)
    })
}

/// Whether `entry` spells out neighbouring parts of `id`, in any runner's punctuation.
fn covers(entry: &str, id: &str) -> bool {
    let (wanted, actual) = (parts(entry), parts(id));
    !wanted.is_empty()
        && actual
            .windows(wanted.len())
            .any(|window| window.iter().zip(&wanted).all(|(part, pattern)| matches(pattern, part)))
}

fn parts(name: &str) -> Vec<&str> {
    let parts = name.split([':', '/', '.', '>', '›', '#', '[', ']']).map(str::trim);
    parts.filter(|part| !part.is_empty() && *part != "py").collect()
}

/// `*` stands for any text.
fn matches(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    inner
        .and_then(|inner| {
            middle.split('*').try_fold(inner, |text, piece| Some(text.split_once(piece)?.1))
        })
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_known_failure_is_spelled_as_any_runner_prints_it() {
        let id = "tests/test_net.py::TestDns::test_lookup[v6]";
        for entry in [
            id,
            "test_lookup",
            "tests/test_net.py",
            "tests.test_net.TestDns.test_lookup",
            "TestDns > test_lookup",
            "test_net.py::*::test_l*p",
        ] {
            assert!(covers(entry, id), "{entry}");
        }
        for entry in ["", "test_look", "test_lookup[v4]", "TestTcp::test_lookup", "test_*x*p"] {
            assert!(!covers(entry, id), "{entry}");
        }
    }

    #[test]
    fn a_name_is_mentioned_only_as_a_whole_word() {
        assert!(mentions("make `test_page` pass", "test_page"));
        assert!(mentions("修复test_page测试", "test_page"));
        assert!(!mentions("make test_page_two pass", "test_page"));
        assert!(!mentions("see test_page.py::test_other", "test_page"));
    }
}
