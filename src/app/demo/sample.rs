//! The demo's small project, in each language that it comes in.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result};
use clap::ValueEnum;
use include_dir::{Dir, DirEntry, include_dir};
use serde_json::json;

use crate::{domain::policy, git::Repo};

/// Each language's folder holds the `base`, the faulty `change`, the `first` and `second` fix, and
/// the reproducer in `proof`.
static SAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/app/demo/samples");

/// Where the agent and its answers are, in the sample's repository.
const SCRIPT_FOLDER: &str = ".scripted-agent";

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Language {
    Python,
    Rust,
}

pub struct Sample {
    language: &'static str,
    /// The program that runs its tests, and with which arguments.
    tool: &'static str,
    arguments: &'static str,
    /// The file with the bug, and the text of the faulty line.
    source: &'static str,
    fault: &'static str,
}

impl Language {
    fn sample(self) -> Sample {
        match self {
            Self::Python => Sample {
                language: "python",
                tool: "python3",
                arguments: "-m unittest",
                source: "paging.py",
                fault: "return rows // size",
            },
            Self::Rust => Sample {
                language: "rust",
                tool: "cargo",
                arguments: "test --offline",
                source: "src/lib.rs",
                fault: "rows / size",
            },
        }
    }
}

impl Sample {
    /// The sample in `language`, else the first whose tests can run here.
    pub fn choose(language: Option<Language>) -> Result<Self> {
        let languages = language.as_ref().map_or(Language::value_variants(), std::slice::from_ref);
        let samples = || languages.iter().map(|language| language.sample());
        samples().find(Self::is_runnable).with_context(|| {
            let tools = Vec::from_iter(samples().map(|sample| sample.tool)).join(" or ");
            format!(
                "the demo runs real tests, and found nothing to run them with; put {tools} on PATH"
            )
        })
    }

    pub fn agent_command(&self) -> String {
        format!("sh {SCRIPT_FOLDER}/agent.sh {}", self.source)
    }

    /// Makes a repository whose last commit brings the bug.
    pub fn create(&self, folder: &Path) -> Result<Repo> {
        let repo = Repo::init(folder)?;
        let script = folder.join(SCRIPT_FOLDER);
        self.unpack("base", folder)?;
        for step in ["change", "first", "second"] {
            self.unpack(step, &script.join(step))?;
        }
        self.unpack("proof", &script.join("second"))?;
        fs::write(script.join("agent.sh"), include_str!("agent.sh"))?;
        fs::write(script.join("findings.json"), self.findings()?)?;
        fs::create_dir(folder.join(".github"))?;
        let settings = format!("[verify]\ncommand = '{} {}'\n", self.tool, self.arguments);
        fs::write(folder.join(policy::FILE), settings)?;
        repo.commit_all("Split a list into pages")?;
        self.unpack("change", folder)?;
        repo.commit_all("Simplify the page count")?;
        Ok(repo)
    }

    /// The paths and texts of one step's files.
    pub fn files(&self, step: &str) -> Vec<(String, &'static str)> {
        let root = Path::new(self.language).join(step);
        let mut entries = Vec::from_iter(SAMPLES.get_entry(&root));
        let mut files = Vec::new();
        while let Some(entry) = entries.pop() {
            entries.extend(entry.children());
            if let (DirEntry::File(file), Ok(path)) = (entry, entry.path().strip_prefix(&root)) {
                // The suffix hides a manifest from cargo, which would not package its folder.
                let path = path.to_string_lossy().trim_end_matches(".in").to_owned();
                files.extend(file.contents_utf8().map(|text| (path, text)));
            }
        }
        files
    }

    fn unpack(&self, step: &str, folder: &Path) -> Result<()> {
        for (path, text) in self.files(step) {
            let file = folder.join(path);
            fs::create_dir_all(file.parent().unwrap_or(folder))?;
            fs::write(file, text)?;
        }
        Ok(())
    }

    /// What the correctness critic says of the faulty change.
    fn findings(&self) -> Result<String> {
        let (test, content) = self.files("proof").pop().context("the sample has no proof")?;
        let source = self.files("change").into_iter().find(|(path, _)| path == self.source);
        let index =
            source.and_then(|(_, text)| text.lines().position(|line| line.trim() == self.fault));
        let finding = json!({
            "severity": "HIGH",
            "path": self.source,
            "line": index.context("the sample has no fault")? + 1,
            "title": "A last page that is not full is not counted",
            "body": "The division rounds down: 21 rows at 10 a page give 2 pages, and row 21 is never shown.",
            "reproducer": { "path": test, "content": content, "input": "page_count(21, 10)" },
        });
        Ok(json!({ "findings": [finding] }).to_string())
    }

    /// Whether the test program runs. A version manager may leave a stub on `PATH` that does not.
    fn is_runnable(&self) -> bool {
        let mut version = Command::new(self.tool);
        version.arg("--version").stdin(Stdio::null());
        version.output().is_ok_and(|output| output.status.success())
    }
}
