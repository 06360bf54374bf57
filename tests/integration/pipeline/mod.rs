//! Critics, refine passes, weave and resuming.

mod briefing;
mod critics;
mod leave;
mod refine;
mod reproducers;
mod resume;
mod revising;
mod run_both;
mod weave;

use serde_json::{Value, json};

use crate::support::Project;

const REVIEW: [&str; 5] = ["review", "--base", "HEAD^", "--format", "json"];

const BUGGY: &str =
    "def page(rows, number):\n    start = number * 10\n    return rows[start:start + 10]\n";
const FIXED: &str =
    "def page(rows, number):\n    start = (number - 1) * 10\n    return rows[start:start + 10]\n";
const OLD_TEST: &str =
    "from paging import page\n\ndef test_empty():\n    assert page([], 1) == []\n";
const NEW_TEST: &str =
    "from paging import page\n\ndef test_first():\n    assert page([7], 1) == [7]\n";

fn project(paging: &str) -> Project {
    // The tests are weak on purpose, so that only a critic finds the bug.
    let settings = (".github/atlasbot.toml", "[verify]\nmutation_seconds = 0\n");
    Project::new(&[
        ("paging.py", paging),
        ("tests/test_empty.py", OLD_TEST),
        ("conftest.py", ""),
        settings,
    ])
}

/// A project whose last commit brings in the bug.
fn buggy_change() -> Project {
    let project = project(FIXED);
    project.commit(&[("paging.py", BUGGY)]);
    project
}

/// A critic's finding on the line that computes the offset, with `fields` laid over it.
fn finding(fields: Value) -> Value {
    let mut finding = json!({
        "severity": "HIGH", "path": "paging.py", "line": 2,
        "title": "The first page is skipped", "body": "Page 1 starts at row 10.",
    });
    finding.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    finding
}

fn reproducer(content: &str) -> Value {
    json!({ "reproducer": { "path": "tests/test_repro.py", "content": content } })
}

/// One field of each entry of a receipt's list.
fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a Value> {
    list.as_array().unwrap().iter().map(|entry| &entry[field]).collect()
}
