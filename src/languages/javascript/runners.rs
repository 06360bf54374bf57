//! The runners of Node and Bun. Their recorders are in hooks/.

use std::path::Path;

use super::{JavaScript, bun, files::stem, planting};
use crate::{
    domain::{
        evidence::Selection,
        suite::{Runner, TestResult},
    },
    languages::{
        paths::ancestors,
        planting::Insertion,
        results::{collector::Collector, record::Record},
        runners::{Hook, NewTest, Runners, SkipList, Suite, from_command_folder},
        shell::quote,
    },
    sandbox::SandboxJob,
};

/// Each runner, the module or package that stands for it, and the command that runs one file.
const RUNNERS: [(Runner, &str, &str); 9] = [
    (Runner::Vitest, "vitest", "vitest run"),
    (Runner::Jest, "jest", "jest --runTestsByPath"),
    (Runner::Mocha, "mocha", "mocha"),
    (Runner::Ava, "ava", "ava"),
    (Runner::Jasmine, "jasmine", "jasmine"),
    (Runner::NodeTap, "tap", "tap"),
    (Runner::Tape, "tape", "tape"),
    (Runner::Bun, "bun:test", "bun test"),
    (Runner::NodeTest, "node:test", NODE_TEST),
];
const NODE_TEST: &str = "node --test";

macro_rules! recorder {
    ($name:literal) => {
        Hook::File { path: concat!("node/", $name), text: include_str!(concat!("hooks/", $name)) }
    };
}

impl Runners for JavaScript {
    fn hooks(&self) -> &'static [Hook] {
        &[
            recorder!("ava.cjs"),
            recorder!("environment.cjs"),
            recorder!("jasmine.cjs"),
            recorder!("jest.cjs"),
            recorder!("events.cjs"),
            recorder!("mocha.cjs"),
            recorder!("node-start.cjs"),
            recorder!("node-test.cjs"),
            recorder!("preload.cjs"),
            recorder!("process.cjs"),
            recorder!("selection.cjs"),
            recorder!("tap.cjs"),
            recorder!("tape.cjs"),
            recorder!("vitest.cjs"),
            Hook::StandIn { programs: &["node"], script: include_str!("hooks/node.sh") },
            Hook::StandIn { programs: &["bun"], script: include_str!("hooks/bun.sh") },
        ]
    }

    fn attach(&self, job: SandboxJob, hooks: &Path) -> SandboxJob {
        let preload = format!("--require \"{}/node/preload.cjs\"", hooks.display());
        job.prepend_env("NODE_OPTIONS", preload, " ")
    }

    /// Jest, Vitest, Mocha and `node --test` skip whole files. The other runners skip nothing.
    fn skip_list(&self, selection: &Selection, root: &Path) -> Option<SkipList> {
        let mut files = selection.skippable(|test| test.file.as_deref());
        files.extend(selection.skipped_files.iter().map(String::as_str));
        files.retain(|file| stem(file).is_some());
        let paths = files.into_iter().map(|file| root.join(file).display().to_string());
        SkipList::new("node/skipped.json", paths, |paths| serde_json::json!(paths).to_string())
    }

    fn read(&self, records: &[Record], collector: &mut Collector) {
        for record in records.iter().filter(|record| record.is("bun")) {
            bun::read(record, collector);
        }
    }

    fn plant(&self, file: &str, source: &str, passed: &[&TestResult]) -> Option<Insertion> {
        stem(file)?;
        planting::plant(source, passed)
    }

    /// The file's imports are the best sign of its runner. The command comes next, and then the
    /// packages around the file.
    fn likely_runner(&self, test: NewTest, command: &str) -> Option<Runner> {
        stem(test.path)?;
        let find = |is_named: &dyn Fn(&str) -> bool| {
            RUNNERS.iter().find(|(_, name, _)| is_named(name)).map(|row| row.0)
        };
        let source = test.source.replace('"', "'");
        let imports = |name: &str| {
            ["from ", "require("].iter().any(|how| source.contains(&format!("{how}'{name}'")))
        };
        let declared = |folder| {
            let manifest = test.listing.text(folder, "package.json");
            find(&|name| ['"', ' '].iter().any(|end| manifest.contains(&format!("\"{name}{end}"))))
        };
        find(&imports)
            .or_else(|| find(&|name| command.split([' ', '/']).any(|word| word == name)))
            .or_else(|| ancestors(test.path).find_map(declared))
    }

    fn command_for(&self, file: &str, suite: Suite) -> Option<String> {
        stem(file)?;
        let (prefix, file) = from_command_folder(suite.command, file);
        let known = RUNNERS.iter().find(|(runner, ..)| suite.runners.contains(runner));
        let program = known.map_or(NODE_TEST, |row| row.2);
        Some(format!("{prefix}{program} {}", quote(&format!("./{file}"))))
    }
}
