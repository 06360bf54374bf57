//! The one table of commands, behind the parser, `help` and `references/reference/commands.md`.

/// A word with more bytes than this is no misspelling of a command.
const LONGEST_TYPO: usize = 24;

/// Everyday words that are one letter away from a command.
const NO_TYPOS: [&str; 2] = ["sweet", "sleep"];

pub struct Entry {
    /// How the command is typed after our name.
    pub usage: &'static str,
    pub effect: &'static str,
    pub example: &'static str,
    /// Other words that people type for this command. They start nothing, and get the line to copy.
    pub mistaken_for: &'static [&'static str],
}

pub const COMMANDS: &[Entry] = &[
    Entry {
        usage: "review [full]",
        effect: "Review the pull request now. `full` ignores earlier reviews.",
        example: "review full",
        mistaken_for: &[
            "re-review",
            "rereview",
            "recheck",
            "rerun",
            "re-run",
            "retry",
            "retest",
            "check",
            "ptal",
        ],
    },
    Entry {
        usage: "atlas <request>",
        effect: "Write the change that you ask for, test it, and propose it for approval.",
        example: "atlas fix the off-by-one in pagination verify_cmd: pytest -q scope: api tests",
        mistaken_for: &[],
    },
    Entry {
        usage: "weave <request>",
        effect: "Like `atlas`, but split a large request into parts that are written side by side.",
        example: "weave add CSV and JSON export",
        mistaken_for: &[],
    },
    Entry {
        usage: "fix [<finding>]",
        effect: "Propose a fix for the open blocking findings, or for one: in its thread, or by id.",
        example: "fix",
        mistaken_for: &["autofix"],
    },
    Entry {
        usage: "fix ci",
        effect: "Propose a fix for what the failed CI checks report.",
        example: "fix ci",
        mistaken_for: &[],
    },
    Entry {
        usage: "fix comments",
        effect: "Propose the changes that people with write permission ask for in unresolved \
                 review threads. In a thread, only that one.",
        example: "fix comments",
        mistaken_for: &[],
    },
    Entry {
        usage: "fix conflicts",
        effect: "Propose a merge of the target branch, with its conflicts resolved.",
        example: "fix conflicts",
        mistaken_for: &[],
    },
    Entry {
        usage: "fix coverage",
        effect: "Propose tests for the changed code that no test runs or checks.",
        example: "fix coverage",
        mistaken_for: &[],
    },
    Entry {
        usage: "sweep [full] [<paths>]",
        effect: "On an issue, look for provable bugs in existing code. `full` reads it all again.",
        example: "sweep src/billing",
        mistaken_for: &[],
    },
    Entry {
        usage: "setup",
        effect: "Find settings that make the tests run, and propose them as \
                 `.github/atlasbot.toml`.",
        example: "setup",
        mistaken_for: &[],
    },
    Entry {
        usage: "learn <topic>",
        effect: "Write a skill about the topic, and propose it in `.agents/skills/`.",
        example: "learn how money is rounded",
        mistaken_for: &[],
    },
    Entry {
        usage: "approve <id> [--unverified]",
        effect: "Push the proposal, or carry out the plan. An UNVERIFIED proposal needs \
                 `--unverified`.",
        example: "approve 3f9c2ab71e04",
        mistaken_for: &["lgtm", "accept", "apply", "push", "ship", "merge"],
    },
    Entry {
        usage: "revise <feedback>",
        effect: "Withdraw the proposal or plan, and make a new one that follows your feedback.",
        example: "revise keep the old parameter name",
        mistaken_for: &[],
    },
    Entry {
        usage: "reject",
        effect: "Withdraw the proposal or plan.",
        example: "reject",
        mistaken_for: &["decline", "deny", "discard"],
    },
    Entry {
        usage: "explain [<finding>]",
        effect: "Say more about a finding: in its thread, or by id.",
        example: "explain 5d41402a",
        mistaken_for: &[],
    },
    Entry {
        usage: "dismiss [<finding>] <reason>",
        effect: "Set a finding aside while its code is unchanged. A failing test cannot be dismissed.",
        example: "dismiss 5d41402a the caller checks this",
        mistaken_for: &["ignore", "wontfix"],
    },
    Entry {
        usage: "verify_cmd: <command>",
        effect: "Say which command runs the tests, when asked.",
        example: "verify_cmd: pytest -q",
        mistaken_for: &[],
    },
    Entry {
        usage: "cancel",
        effect: "Stop every review and command that is running or queued on this pull request or \
                 issue. The Action can only link to the workflow run, for you to cancel there.",
        example: "cancel",
        mistaken_for: &["stop", "abort"],
    },
    Entry {
        usage: "resume",
        effect: "Continue a change that was stopped. The Action can only start again from an \
                 approved plan.",
        example: "resume",
        mistaken_for: &["continue"],
    },
    Entry {
        usage: "remember <text>",
        effect: "Keep a rule for later reviews and changes in this repository.",
        example: "remember money is always in cents",
        mistaken_for: &[],
    },
    Entry {
        usage: "forget <id>",
        effect: "Forget something that was remembered.",
        example: "forget 9b71d224",
        mistaken_for: &[],
    },
    Entry {
        usage: "memory",
        effect: "List what is remembered.",
        example: "memory",
        mistaken_for: &[],
    },
    Entry {
        usage: "advise",
        effect: "List what keeps going wrong in this repository's runs, and the cures.",
        example: "advise",
        mistaken_for: &[],
    },
    Entry {
        usage: "apply <id>",
        effect: "Propose the cure for one piece of advice, and wait for approval.",
        example: "apply 7c1e90ab",
        mistaken_for: &[],
    },
    Entry {
        usage: "status",
        effect: "Show the last review, the waiting proposal and any unfinished run.",
        example: "status",
        mistaken_for: &[],
    },
    Entry {
        usage: "help",
        effect: "List these commands.",
        example: "help",
        mistaken_for: &["commands", "usage"],
    },
];

impl Entry {
    /// The word that selects it, or the two words of a command such as `fix ci`.
    pub fn word(&self) -> &'static str {
        self.usage.split(['[', '<', ':']).next().unwrap_or_default().trim_end()
    }
}

/// The command that `word` selects.
pub fn find(word: &str) -> Option<&'static Entry> {
    COMMANDS.iter().find(|entry| entry.word() == word)
}

/// The command that `word` is a misspelling of, or is mistaken for.
pub fn nearest(word: &str) -> Option<&'static Entry> {
    // Anyone can comment, and each comparison costs a step for each pair of letters.
    if word.len() > LONGEST_TYPO || NO_TYPOS.contains(&word) {
        return None;
    }
    let distance = |entry: &Entry| match entry.mistaken_for.contains(&word) {
        true => 0,
        false => strsim::osa_distance(word, entry.word()),
    };
    // Ordinary words are two edits away from the short commands.
    let is_near = |entry: &&Entry| distance(entry) <= if entry.word().len() > 6 { 2 } else { 1 };
    COMMANDS.iter().filter(is_near).min_by_key(|entry| distance(entry))
}
