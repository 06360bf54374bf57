//! Two other review bots, each with its own defaults but for where GitHub and the model are.

use std::{path::PathBuf, process::Command, process::Stdio, sync::LazyLock};

use serde_json::json;

use crate::{
    isolated,
    review::{Bot, Runner},
    sim::model::{KEY, Reply},
    support::git,
};

const HOVERSTARE: &str = "0.1.1";
const PR_AGENT: &str = "0.49.0";

const SUMMARY: &str = "The steps are renumbered.";

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut install =
        Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/benchmarks/peers.sh"));
    install.args([HOVERSTARE, PR_AGENT]).stderr(Stdio::inherit());
    let installed = install.output().unwrap();
    assert!(installed.status.success(), "the peers could not be installed");
    String::from_utf8(installed.stdout).unwrap().trim_end().into()
});

pub fn installed() -> [Bot; 2] {
    LazyLock::force(&FOLDER);
    [
        Bot {
            name: format!("hoverstare {HOVERSTARE}").leak(),
            answer: |_| unstreamed(&json!({"findings": [], "summary": SUMMARY}).to_string()),
            command: hoverstare,
            has_posted: |pull| pull.reviews().iter().any(|review| review.body.contains(SUMMARY)),
        },
        Bot {
            name: format!("PR-Agent {PR_AGENT}").leak(),
            answer: |_| {
                unstreamed(
                    "review:\n  estimated_effort_to_review_[1-5]: 2\n  relevant_tests: 'No'\n  \
                     key_issues_to_review: []\n  security_concerns: 'No'\n",
                )
            },
            command: pr_agent,
            has_posted: |pull| {
                pull.bot_comments().iter().any(|comment| comment.body.contains("No major issues"))
            },
        },
    ]
}

/// Neither peer asks for a stream, which is all that the simulator makes by itself.
fn unstreamed(text: &str) -> Reply {
    let message = json!({"role": "assistant", "content": text});
    let completion = json!({
        "id": "c",
        "object": "chat.completion",
        "created": 0,
        "model": "simulated",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 1050},
    });
    Reply::Raw(completion.to_string())
}

fn hoverstare(runner: &Runner) -> Command {
    // Its workflow checks the repository out in an earlier step, which is not counted.
    let origin = runner.shop.repo.git(&["rev-parse", "--absolute-git-dir"]);
    git(runner.folder, &["clone", "--quiet", "--branch", &runner.pull.branch(), &origin, "work"]);

    let mut command = isolated(FOLDER.join(format!("hoverstare-{HOVERSTARE}/bin/hoverstare")));
    command.arg("review").env("GITHUB_WORKSPACE", runner.folder.join("work")).envs([
        ("OPENAI_BASE_URL", runner.model.url().as_str()),
        ("OPENAI_API_KEY", KEY),
        ("HOVERSTARE_MODEL", "simulated"),
    ]);
    command
}

fn pr_agent(runner: &Runner) -> Command {
    let (github, home) = (&runner.shop.github, FOLDER.join(format!("pr-agent-{PR_AGENT}")));
    let url = format!("{}/{}/pull/{}", github.web_url(), runner.shop.repo.name, runner.pull.number);
    let mut command = isolated(home.join("bin/pr-agent"));
    command.args(["--pr_url", &url, "review"]).envs([
        ("GITHUB__BASE_URL", github.api_url().as_str()),
        ("GITHUB__USER_TOKEN", runner.token),
        ("OPENAI__API_BASE", runner.model.url().as_str()),
        ("OPENAI__KEY", KEY),
        ("CONFIG__MODEL", "openai/simulated"),
        ("CONFIG__FALLBACK_MODELS", "[]"),
        // It must be told the size of an unknown model. Its own cap of 32,000 tokens still holds.
        ("CONFIG__CUSTOM_MODEL_MAX_TOKENS", "200000"),
        ("OTEL__IS_ENABLED", "false"),
    ]);

    // Otherwise it would download a price list, a tokenizer and more, of which it ships copies.
    let lists = [
        "MODEL_COST_MAP",
        "ANTHROPIC_BETA_HEADERS",
        "AUTOROUTER_PRESETS",
        "BLOG_POSTS",
        "POLICY_TEMPLATES",
    ];
    command.envs(lists.map(|list| (format!("LITELLM_LOCAL_{list}"), "True")));
    let tokenizers = "lib/python3.12/site-packages/litellm/litellm_core_utils/tokenizers";
    command.env("TIKTOKEN_CACHE_DIR", home.join(tokenizers)).env("HF_HUB_OFFLINE", "1");
    command
}
