//! One change to a tiny project, and what the binary makes of it.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    path::Path,
    process::Command,
};

use serde_json::Value;

use crate::support::{Agent, Project, Ran, atlasbot, git};

type Files = BTreeMap<String, String>;

/// Every project has the same bug: an order of exactly 100 misses its discount.
const REQUEST: &str = "fix the discount for an order of exactly 100";

pub struct Case {
    base: Files,
    head: Files,
    /// With none, the change is a person's pull request.
    request: Option<String>,
    agent: Agent,
    /// The repository that it shares with other cases, if any.
    pool: Option<&'static str>,
    /// The operator's settings.
    settings: Vec<(&'static str, &'static str)>,
}

/// A finished run, whose receipt has passed its audit.
pub struct Judged {
    pub receipt: Value,
    project: Project,
    settings: Vec<(&'static str, &'static str)>,
}

impl Case {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let base: Files = files.iter().map(|&(path, text)| (path.into(), text.into())).collect();
        Self {
            head: base.clone(),
            base,
            request: Some(REQUEST.into()),
            agent: Agent::default(),
            pool: None,
            settings: Vec::new(),
        }
    }

    /// Makes the edits so far part of the base.
    pub fn committed(self) -> Self {
        Self { base: self.head.clone(), ..self }
    }

    pub fn asking(self, request: &str) -> Self {
        Self { request: Some(request.to_owned()), ..self }
    }

    /// Adds fields to the usual request.
    pub fn with_fields(self, fields: &str) -> Self {
        self.asking(&format!("{REQUEST}  {fields}"))
    }

    pub fn by_a_person(self) -> Self {
        Self { request: None, ..self }
    }

    pub fn criticised_by(self, agent: Agent) -> Self {
        Self { agent, ..self }
    }

    /// Shares set-ups and base results with the other candidates in the same pool.
    pub fn pooled(self, pool: &'static str) -> Self {
        Self { pool: Some(pool), ..self }
    }

    pub fn with_setting(mut self, variable: &'static str, value: &'static str) -> Self {
        self.settings.push((variable, value));
        self
    }

    /// Sets `[verify]` on the target branch.
    pub fn verifying(self, settings: &str) -> Self {
        self.always(".github/atlasbot.toml", &format!("[verify]\n{settings}\n"))
    }

    /// For a change whose tests are weak, in a case that is about something else.
    pub fn without_mutants(self) -> Self {
        self.verifying("mutation_seconds = 0")
    }

    /// Adds a file to both base and head.
    pub fn always(mut self, path: &str, text: &str) -> Self {
        self.base.insert(path.to_owned(), text.to_owned());
        self.write(path, text)
    }

    pub fn write(mut self, path: &str, text: &str) -> Self {
        self.head.insert(path.to_owned(), text.to_owned());
        self
    }

    pub fn append(self, path: &str, text: &str) -> Self {
        let text = self.head[path].clone() + text;
        self.write(path, &text)
    }

    pub fn prepend(self, path: &str, text: &str) -> Self {
        let text = text.to_owned() + &self.head[path];
        self.write(path, &text)
    }

    #[track_caller]
    pub fn edit(self, path: &str, from: &str, to: &str) -> Self {
        assert!(self.head[path].contains(from), "no {from:?} in {path}");
        let text = self.head[path].replace(from, to);
        self.write(path, &text)
    }

    pub fn remove(mut self, path: &str) -> Self {
        self.head.remove(path).unwrap();
        self
    }

    pub fn rename(self, from: &str, to: &str) -> Self {
        let text = self.head[from].clone();
        self.remove(from).write(to, &text)
    }

    pub fn run(self) -> Judged {
        let project = Project::new(&pairs(&self.base));
        let removed = self.base.keys().filter(|path| !self.head.contains_key(*path));
        let ran = if let Some(request) = &self.request {
            let removals: String = removed.map(|path| format!("rm -f {path}\n")).collect();
            let script = removals + &Agent::writing(&pairs(&self.head));
            let agent = self.agent.script("coder", &script);
            let arguments = ["atlas", request, "--format", "json"];
            let run = |command: &mut Command| {
                command.envs(self.settings.clone()).env("ATLASBOT_AGENT__COMMAND", agent.command());
                Ran::of(command.args(arguments))
            };
            match self.pool {
                Some(pool) => run_in_pool(pool, &project, run),
                None => run(&mut project.command(&[])),
            }
        } else {
            project.git(&["checkout", "-q", "-b", "change"]);
            removed.for_each(|path| fs::remove_file(project.path().join(path)).unwrap());
            project.commit(&pairs(&self.head));
            let mut review = project.command(&["review", "--base", "main", "--format", "json"]);
            Ran::of(
                review
                    .envs(self.settings.clone())
                    .env("ATLASBOT_AGENT__COMMAND", self.agent.command()),
            )
        };
        let receipt = ran.json();
        let file = project.beside("receipt.json");
        fs::write(&file, &ran.stdout).unwrap();
        let audit = project.run(&["audit", file.to_str().unwrap()]);
        assert!(!format!("{audit}").contains("contradict"), "{audit}");
        ran.exits(i32::from(receipt["status"] != "VERIFIED"));
        Judged { receipt, project, settings: self.settings }
    }
}

/// Caches are kept for each repository, so the project becomes a worktree of a lasting one.
fn run_in_pool(pool: &str, project: &Project, run: impl Fn(&mut Command) -> Ran) -> Ran {
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("corpus").join(pool);
    let (repo, worktree) = (home.join("repo"), project.beside("worktree"));
    fs::create_dir_all(&repo).unwrap();
    let turn = File::create(home.join("lock")).unwrap();
    turn.lock().unwrap();
    git(&repo, &["init", "-q"]);
    git(&repo, &["worktree", "prune"]);
    git(&repo, &["fetch", "-q", project.path().to_str().unwrap(), "main"]);
    let branch = format!("case-{}", fastrand::u64(..));
    git(&repo, &["worktree", "add", "-q", "-b", &branch, worktree.to_str().unwrap(), "FETCH_HEAD"]);

    run(atlasbot(&home.join("data")).current_dir(worktree))
}

fn pairs(files: &Files) -> Vec<(&str, &str)> {
    files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect()
}

impl Judged {
    #[track_caller]
    pub fn ends_verified(self) -> Self {
        assert_eq!(self.receipt["status"], "VERIFIED", "{}", self.account());
        self
    }

    #[track_caller]
    pub fn ends_blocked_by(self, rule: &str) -> Self {
        let severity = self.finding(rule)["severity"].as_str();
        assert!(matches!(severity, Some("HIGH" | "CRITICAL")), "{}", self.account());
        assert_eq!(self.receipt["status"], "UNVERIFIED");
        self
    }

    /// Asserts every finding, each as `SEVERITY rule`.
    #[track_caller]
    pub fn finds(self, expected: &[&str]) -> Self {
        let text = |finding: &Value, key: &str| finding[key].as_str().unwrap().to_owned();
        let found = self.findings().map(|f| format!("{} {}", text(f, "severity"), text(f, "rule")));
        assert_eq!(found.collect::<Vec<_>>(), expected, "{}", self.account());
        self
    }

    #[track_caller]
    pub fn leaves_gap(self, words: &str) -> Self {
        assert!(self.receipt["gaps"].to_string().contains(words), "{}", self.account());
        assert_eq!(self.receipt["status"], "UNVERIFIED");
        self
    }

    /// Asserts that there is no finding and a single gap, which holds all of `words`.
    #[track_caller]
    pub fn leaves_one_gap(self, words: &[&str]) -> Self {
        assert_eq!(self.receipt["gaps"].as_array().unwrap().len(), 1, "{}", self.account());
        words.iter().fold(self.finds(&[]), |judged, word| judged.leaves_gap(word))
    }

    #[track_caller]
    pub fn ran_the_suite(self, times: u64) -> Self {
        assert_eq!(self.receipt["evidence"]["suite_runs"], times, "{}", self.account());
        self
    }

    /// Reviews the same branch after one more commit.
    pub fn after_pushing(self, files: &[(&str, &str)]) -> Self {
        self.project.commit(files);
        let mut review = self.project.command(&["review", "--base", "main", "--format", "json"]);
        let receipt = Ran::of(review.envs(self.settings.clone())).json();
        Self { receipt, ..self }
    }

    #[track_caller]
    pub fn finding(&self, rule: &str) -> &Value {
        let found = self.findings().find(|finding| finding["rule"] == rule);
        found.unwrap_or_else(|| panic!("no {rule} in {}", self.account()))
    }

    fn findings(&self) -> impl Iterator<Item = &Value> {
        self.receipt["findings"].as_array().unwrap().iter()
    }

    fn account(&self) -> String {
        let receipt = &self.receipt;
        let findings = self.findings().map(|finding| {
            let [rule, severity, body, output] =
                ["rule", "severity", "body", "output"].map(|key| &finding[key]);
            format!("\n{severity} {rule}: {body} {output}")
        });
        let (gaps, touched) = (&receipt["gaps"], &receipt["evidence"]["touched"]);
        format!("{}\ngaps: {gaps}\ntouched: {touched}", findings.collect::<String>())
    }
}
