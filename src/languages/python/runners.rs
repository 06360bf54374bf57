//! pytest and unittest. Their recorders are in hooks/.

use std::{path::Path, sync::LazyLock};

use regex::Regex;

use super::Python;
use crate::{
    domain::{
        evidence::Selection,
        suite::{Runner, TestResult},
        words::is_in_name,
    },
    languages::{
        pattern,
        planting::{Insertion, PlantedTest},
        runners::{Hook, NewTest, Runners, SkipList, Suite, from_command_folder},
        shell::quote,
    },
    sandbox::SandboxJob,
};

/// For each of pytest's ways to assert, the text that shows that a file uses it, and a use that
/// must fail.
const STATEMENTS: [(&str, &str); 3] = [
    ("  assert ", "assert len('ab') == 3"),
    ("pytest.approx(", "assert len('ab') == pytest.approx(3)"),
    ("pytest.raises(", "with pytest.raises(ValueError): int('2')"),
];

/// The methods of `TestCase`, each with arguments that make it fail. `assertEqual` hands each of
/// several types to a method of its own.
const METHODS: [(&str, &str); 29] = [
    ("assertEqual", "len('ab'), 3"),
    ("assertEqual", "'ab', 'b'"),
    ("assertEqual", "['a'], ['b']"),
    ("assertEqual", "('a',), ('b',)"),
    ("assertEqual", "{'a'}, {'b'}"),
    ("assertEqual", "{'a': 1}, {'a': 2}"),
    ("assertNotEqual", "len('ab'), 2"),
    ("assertAlmostEqual", "len('ab'), 3"),
    ("assertCountEqual", "['a'], ['b']"),
    ("assertDictEqual", "{'a': 1}, {'a': 2}"),
    ("assertListEqual", "['a'], ['b']"),
    ("assertSequenceEqual", "['a'], ['b']"),
    ("assertSetEqual", "{'a'}, {'b'}"),
    ("assertTupleEqual", "('a',), ('b',)"),
    ("assertTrue", "len('ab') == 3"),
    ("assertFalse", "len('ab') == 2"),
    ("assertIs", "'ab', None"),
    ("assertIsNone", "'ab'"),
    ("assertIsNotNone", "None"),
    ("assertIsInstance", "'ab', int"),
    ("assertIn", "'c', 'ab'"),
    ("assertNotIn", "'a', 'ab'"),
    ("assertLess", "len('ab'), 1"),
    ("assertLessEqual", "len('ab'), 1"),
    ("assertGreater", "len('ab'), 3"),
    ("assertGreaterEqual", "len('ab'), 3"),
    ("assertRegex", "'ab', 'c'"),
    ("assertRaises", "ValueError, int, '2'"),
    ("assertRaisesRegex", "ValueError, 'c', int, '2'"),
];

static MAIN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^(if __name__ *==|unittest\.main\()"));

impl Runners for Python {
    fn hooks(&self) -> &'static [Hook] {
        &[
            Hook::File {
                path: "python/sitecustomize.py",
                text: include_str!("hooks/sitecustomize.py"),
            },
            Hook::File {
                path: "python/atlasbot_attach.py",
                text: include_str!("hooks/atlasbot_attach.py"),
            },
            Hook::File {
                path: "python/atlasbot_events.py",
                text: include_str!("hooks/atlasbot_events.py"),
            },
            Hook::File {
                path: "python/atlasbot_pytest.py",
                text: include_str!("hooks/atlasbot_pytest.py"),
            },
            Hook::File {
                path: "python/atlasbot_unittest.py",
                text: include_str!("hooks/atlasbot_unittest.py"),
            },
            Hook::StandIn {
                programs: &["python", "python3", "pytest", "py.test", "coverage", "uv", "poetry"],
                script: include_str!("hooks/python.sh"),
            },
        ]
    }

    fn attach(&self, job: SandboxJob, hooks: &Path) -> SandboxJob {
        job.prepend_env("PYTHONPATH", hooks.join("python"), ":")
    }

    /// Python's runners skip whole functions, whose cases may have other ids in the next run, and
    /// whole files.
    fn skip_list(&self, selection: &Selection, root: &Path) -> Option<SkipList> {
        let functions = selection.skippable(|test| {
            let file = root.join(test.file.as_ref().filter(|file| file.ends_with(".py"))?);
            Some(format!("{}::{}", file.display(), test.id.local().split('[').next()?))
        });
        let files = selection.skipped_files.iter().filter(|file| file.ends_with(".py"));
        // An older pytest would skip a whole package along with this file.
        let files = files.filter(|file| !file.ends_with("__init__.py"));
        let files = files.map(|file| root.join(file).display().to_string());
        SkipList::new("python/skipped.json", functions.into_iter().chain(files), |names| {
            serde_json::json!(names).to_string()
        })
    }

    /// The planted tests go last, so they also meet whatever the real ones patched as they ran.
    fn plant(&self, file: &str, source: &str, passed: &[&TestResult]) -> Option<Insertion> {
        file.strip_suffix(".py")?;
        let hosts = || passed.iter().rev().filter_map(|test| ModelTest::of(test, source));
        let method = || hosts().find(|host| host.class.is_some());
        let host = source.contains("self.assert").then(method).flatten().or(hosts().next())?;

        let statements = STATEMENTS.iter().filter(|(sign, _)| source.contains(sign));
        let calls = METHODS
            .iter()
            .filter(|(name, _)| host.class.is_some() && source.contains(&format!("self.{name}(")))
            .map(|(name, arguments)| format!("self.{name}({arguments})"));
        let mut assertions: Vec<_> = statements.map(|row| row.1.to_owned()).chain(calls).collect();
        if assertions.is_empty() {
            assertions.push("raise AssertionError(len('ab'))".to_owned());
        }
        let tests = PlantedTest::each(assertions, "_");
        Some(Insertion {
            at: end_of_tests(source),
            text: tests.iter().map(|test| host.sibling(test)).collect(),
            tests,
        })
    }

    fn likely_runner(&self, test: NewTest, command: &str) -> Option<Runner> {
        test.path.strip_suffix(".py")?;
        let suits_pytest = command.contains("pytest") || !test.source.contains("unittest");
        Some(if suits_pytest { Runner::Pytest } else { Runner::Unittest })
    }

    fn command_for(&self, file: &str, suite: Suite) -> Option<String> {
        file.strip_suffix(".py")?;
        let (prefix, file) = from_command_folder(suite.command, file);
        let file = quote(&format!("./{file}")).into_owned();
        let launcher = suite.command.split_once("pytest").map(|(launcher, _)| launcher);
        Some(match launcher.filter(|launcher| launcher.starts_with(prefix)) {
            Some(launcher) if is_plain_launcher(&launcher[prefix.len()..]) => {
                format!("{launcher}pytest {file}")
            }
            _ if suite.runners.contains(&Runner::Pytest) => format!("{prefix}pytest {file}"),
            _ => format!("{prefix}python3 -m unittest {file}"),
        })
    }
}

/// The place where the file starts running its own tests, if it does. A script inside a string does
/// not count.
fn end_of_tests(source: &str) -> usize {
    let is_in_string = |at: usize| {
        ["\"\"\"", "'''"].iter().any(|quotes| source[at..].matches(quotes).count() % 2 == 1)
    };
    let main = MAIN.find_iter(source).last().map(|main| main.start());
    main.filter(|at| !is_in_string(*at)).unwrap_or(source.len())
}

/// Whether `text` is a prefix such as `PYTHONPATH=lib python -m ` or `uv run `, rather than a list
/// of commands.
fn is_plain_launcher(text: &str) -> bool {
    let ends_well = text.is_empty() || ["-m ", "run ", "/"].iter().any(|end| text.ends_with(end));
    ends_well && !text.contains(['&', ';', '|', '\'', '"', '(', '\n'])
}

/// A real test whose name and class a planted test borrows.
struct ModelTest<'a> {
    class: Option<String>,
    name: &'a str,
}

impl<'a> ModelTest<'a> {
    fn of(test: &'a TestResult, source: &str) -> Option<Self> {
        let name = test.id.bare();
        let class = test.id.local().strip_suffix(test.id.leaf())?.strip_suffix("::");
        // Parameters that come from a class or a module would be forced on the planted test too.
        let may_share_parameters =
            name != test.id.leaf() && (class.is_some() || source.contains("pytestmark"));
        let definition = match class {
            Some(class) => format!("class {}", class.split("::").next()?),
            None => format!("def {name}("),
        };
        let is_plain = name.chars().all(is_in_name);
        (is_plain && !may_share_parameters && source.contains(&definition))
            .then(|| Self { class: class.map(|class| class.replace("::", ".")), name })
    }

    fn sibling(&self, PlantedTest { suffix, assertion }: &PlantedTest) -> String {
        let name = format!("{}{suffix}", self.name);
        match &self.class {
            None => format!("\n\ndef {name}():\n    {assertion}\n"),
            Some(class) => format!(
                "\n\ndef {name}(self):\n    {assertion}\n\n\n{class}.{name} = {name}\ndel {name}\n"
            ),
        }
    }
}
