//! `cargo test` and nextest, which both start test binaries through our target runner.

use std::path::Path;

use super::{Rust, console, libtest, sources::TEST_FUNCTION};
use crate::{
    domain::{evidence::Selection, suite::TestResult},
    languages::{
        planting::{Insertion, PlantedTest},
        results::{collector::Collector, record::Record},
        runners::{Hook, Runners, SkipList, Suite},
        shell::quote,
    },
    sandbox::SandboxJob,
};

/// Cargo finds this program on `PATH`, since it would split a full path at its spaces.
const TARGET_RUNNER: &str = "atlasbot-libtest";

const ASSERTIONS: [(&str, &str); 3] = [
    ("assert!(", "assert!(\"ab\".len() == 3)"),
    ("assert_eq!(", "assert_eq!(\"ab\".len(), 3)"),
    ("assert_ne!(", "assert_ne!(\"ab\".len(), 2)"),
];

impl Runners for Rust {
    fn hooks(&self) -> &'static [Hook] {
        &[
            Hook::StandIn { programs: &["cargo"], script: include_str!("hooks/cargo.sh") },
            Hook::Program { name: TARGET_RUNNER, script: include_str!("hooks/libtest.sh") },
        ]
    }

    fn attach(&self, job: SandboxJob, _hooks: &Path) -> SandboxJob {
        let machine = std::env::consts::ARCH.to_uppercase();
        ["UNKNOWN_LINUX_GNU", "UNKNOWN_LINUX_MUSL", "APPLE_DARWIN"]
            .iter()
            .fold(job, |job, system| {
                job.env(format!("CARGO_TARGET_{machine}_{system}_RUNNER"), TARGET_RUNNER)
            })
    }

    /// The names are written as `--list` prints them, and a file stands for the binary whose root
    /// it is. Doctests and nextest skip nothing.
    fn skip_list(&self, selection: &Selection, _root: &Path) -> Option<SkipList> {
        let is_rust = |test: &TestResult| test.id.container().ends_with(".rs");
        let names = selection.skippable(|test| is_rust(test).then(|| test.id.local()));
        let lines = names.into_iter().map(|name| format!("{name}: test\n"));
        let files = selection.skipped_files.iter().filter(|file| file.ends_with(".rs"));
        let lines = lines.chain(files.map(|file| format!("{file}\n")));
        SkipList::new("libtest-skipped", lines, |lines| lines.concat())
    }

    fn read(&self, records: &[Record], collector: &mut Collector) {
        let mut targets = libtest::Targets::default();
        for record in records {
            if record.is("libtest") {
                libtest::read(record, &mut targets, collector);
            } else if record.is("cargo") {
                console::read(record, collector);
            }
        }
    }

    /// The planted tests go in front of a real one, where they see the macros that it sees.
    fn plant(&self, file: &str, source: &str, passed: &[&TestResult]) -> Option<Insertion> {
        file.strip_suffix(".rs")?;
        let (at, host) = TEST_FUNCTION.captures_iter(source).find_map(|function| {
            let (at, name) = (function.get(0)?.start(), function.get(1)?.as_str());
            let has_passed = passed.iter().any(|test| test.id.leaf() == name);
            (has_passed && begins_an_item(&source[..at])).then_some((at, name))
        })?;
        let is_used = |(sign, _): &&(&str, &str)| *sign == "assert!(" || source.contains(sign);
        let tests =
            PlantedTest::each(ASSERTIONS.iter().filter(is_used).map(|row| row.1.to_owned()), "_");
        let indent = source[..at].rsplit('\n').next().filter(|line| line.trim().is_empty());
        let indent = indent.unwrap_or_default();
        let sibling = |PlantedTest { suffix, assertion }: &PlantedTest| {
            let body = format!("{{\n{indent}    {assertion};\n{indent}}}");
            format!("#[test]\n{indent}fn {host}{suffix}() {body}\n\n{indent}")
        };
        Some(Insertion { at, text: tests.iter().map(sibling).collect(), tests })
    }

    fn command_for(&self, file: &str, _suite: Suite) -> Option<String> {
        let (folder, target) = file.strip_suffix(".rs")?.rsplit_once('/')?;
        let package = folder.strip_suffix("tests").filter(|p| p.is_empty() || p.ends_with('/'))?;
        Some(format!(
            "cd {} && cargo test --test={}",
            quote(&format!("./{package}")),
            quote(target)
        ))
    }
}

/// Whether new code can follow `before` without being a comment or inheriting `#[should_panic]`.
fn begins_an_item(before: &str) -> bool {
    let is_comment = |line: &&str| line.starts_with("//");
    let mut lines = before.rsplit('\n').map(str::trim).peekable();
    if lines.peek().is_some_and(is_comment) {
        return false;
    }
    let previous = lines.find(|line| !line.is_empty() && !is_comment(line));
    previous.is_none_or(|line| line.starts_with("#![") || line.ends_with(['{', '}', ';']))
}
