//! `node --test`, Jest and Vitest. Their recorders are in hooks/node.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::layout::{file_name, folders};
use super::plant::{Graft, Seed};
use super::recorder::Hook;
use super::{Family, Role, from_command_folder};
use crate::domain::suite::{Runner, SuiteRun, TestResult};
use crate::floor::project::quote;
use crate::sandbox::Job;

const EXTENSIONS: [&str; 8] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];
const CONFIGURATIONS: [&str; 9] = [
    "jest.config.",
    "jest.setup.",
    "vitest.config.",
    "vitest.workspace.",
    "vitest.setup.",
    "vite.config.",
    "setupTests.",
    ".mocharc.",
    "node.config.json",
];

/// The functions of `node:assert`, each with arguments that make it throw.
const ASSERT: [(&str, &str); 7] = [
    ("ok", "'ab'.length === 3"),
    ("equal", "'ab'.length, 3"),
    ("strictEqual", "'ab'.length, 3"),
    ("deepEqual", "['a', 'b'], ['b']"),
    ("deepStrictEqual", "['a', 'b'], ['b']"),
    ("match", "'ab', /c/"),
    ("throws", "() => 'ab'.length"),
];

/// What a file contains if it uses a matcher, and a use of it that must fail.
const MATCHERS: [(&str, &str); 11] = [
    (").toBe(", "expect('ab'.length).toBe(3)"),
    (").toEqual(", "expect(['a', 'b']).toEqual(['b'])"),
    (").toStrictEqual(", "expect(['a', 'b']).toStrictEqual(['b'])"),
    (").toBeTruthy(", "expect('ab'.length === 3).toBeTruthy()"),
    (").toBeCloseTo(", "expect('ab'.length).toBeCloseTo(3)"),
    (").toContain(", "expect(['a', 'b']).toContain('c')"),
    (").toHaveLength(", "expect(['a', 'b']).toHaveLength(3)"),
    (").toThrow(", "expect(() => 'ab'.length).toThrow()"),
    (").to.equal(", "expect('ab'.length).to.equal(3)"),
    (").to.deep.equal(", "expect(['a', 'b']).to.deep.equal(['b'])"),
    (" assert(", "assert('ab'.length === 3)"),
];

static TEST_CALL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^\s*(?:await\s+)?(test|it)\s*[(.]").expect("the pattern is valid")
});

/// `import { equal } from 'node:assert'`, or the same through `require`.
static NAMED_IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\{([^{}]*)\}\s*(?:from\s*|=\s*require\()["'](?:node:)?assert(?:/strict)?["']"#)
        .expect("the pattern is valid")
});

pub(super) struct Node;

impl Family for Node {
    fn hooks(&self) -> &'static [Hook] {
        &[
            Hook::File { path: "node/preload.cjs", text: include_str!("hooks/node/preload.cjs") },
            Hook::File { path: "node/journal.cjs", text: include_str!("hooks/node/journal.cjs") },
            Hook::File {
                path: "node/node-test.cjs",
                text: include_str!("hooks/node/node-test.cjs"),
            },
            Hook::File { path: "node/jest.cjs", text: include_str!("hooks/node/jest.cjs") },
            Hook::File { path: "node/vitest.cjs", text: include_str!("hooks/node/vitest.cjs") },
            Hook::StandIn { programs: &["node"], script: include_str!("hooks/shell/node.sh") },
        ]
    }

    fn attach(&self, job: Job, hooks: &Path) -> Job {
        job.env("NODE_OPTIONS", format!("--require \"{}/node/preload.cjs\"", hooks.display()))
    }

    fn role(&self, path: &str) -> Option<Role> {
        let name = file_name(path);
        if name == "package.json" {
            return Some(Role::Manifest);
        }
        if CONFIGURATIONS.iter().any(|start| name.starts_with(start)) {
            return Some(Role::RunnerConfig);
        }
        let stem = stem(name)?;
        let is_named = stem == "test"
            || stem.starts_with("test-")
            || [".test", ".spec", "-test", "_test"].iter().any(|end| stem.ends_with(end));
        let is_placed = matches!(folders(path).next(), Some("test" | "__tests__"));
        (is_named || is_placed).then_some(Role::Test)
    }

    fn plant(&self, file: &str, source: &str, passed: &[&TestResult]) -> Option<Graft> {
        stem(file)?;
        let test = &TEST_CALL.captures(source)?[1];
        let title = passed.last()?.id.local().replace("::", " ");
        let seeds = Seed::each(assertions(source), " ");
        let sibling = |Seed { suffix, assertion }: &Seed| {
            let title = serde_json::Value::from(format!("{title}{suffix}"));
            let context = if assertion.starts_with("t.") { "t" } else { "" };
            format!("\n{test}({title}, ({context}) => {{\n  {assertion};\n}});\n")
        };
        Some(Graft { at: source.len(), text: seeds.iter().map(sibling).collect(), seeds })
    }

    fn command_for(&self, file: &str, run: &SuiteRun) -> Option<String> {
        stem(file)?;
        let (prefix, file) = from_command_folder(run, file);
        let program = if run.runners.contains(&Runner::Vitest) {
            "vitest run"
        } else if run.runners.contains(&Runner::Jest) {
            "jest --runTestsByPath"
        } else {
            "node --test"
        };
        Some(format!("{prefix}{program} {}", quote(&format!("./{file}"))))
    }
}

/// A JavaScript or TypeScript file's name without its extension.
fn stem(name: &str) -> Option<&str> {
    name.rsplit_once('.')
        .filter(|(_, extension)| EXTENSIONS.contains(extension))
        .map(|parts| parts.0)
}

/// A failing use of each assertion function that `source` uses.
fn assertions(source: &str) -> Vec<String> {
    // A bare `equal` counts only when it comes from `assert`: another may return false instead.
    let imported: BTreeSet<_> = NAMED_IMPORT
        .captures_iter(source)
        .flat_map(|import| import.extract::<1>().1[0].split(','))
        .map(str::trim)
        .collect();
    let calls = ASSERT.iter().filter_map(|(name, arguments)| {
        let is_used = |owner: &&str| source.contains(&format!("{owner}{name}("));
        let owner = [" t.assert.", "assert."].into_iter().find(is_used);
        let owner = owner.or(imported.contains(name).then_some(""))?;
        Some(format!("{}{name}({arguments})", owner.trim()))
    });
    let matchers = MATCHERS.iter().filter(|(sign, _)| source.contains(sign));
    let mut found: Vec<_> = calls.chain(matchers.map(|row| row.1.to_owned())).collect();
    if found.is_empty() {
        found.push("throw new Error(String('ab'.length))".to_owned());
    }
    found
}
