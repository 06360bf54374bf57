//! The command line and the Action's step, as their users drive them.

mod action;
mod advice;
mod audit;
mod bad_input;
mod checkouts;
mod conflicts;
mod demo;
mod eval;
mod eval_history;
mod fix;
mod fix_coverage;
mod gate;
mod interruptions;
mod large_changes;
mod learn;
mod plans;
mod replay;
mod review;
mod setup;
mod streams;
mod submodules;
mod sweep;
mod waiting;

use serde_json::{Value, json};

use crate::support::{Agent, Project, Ran};

const SETTINGS: &str = ".github/atlasbot.toml";
const VERIFY: &str = "[verify]\ncommand = 'python3 -m unittest'\n";

const SUM: &str = "def add(a, b):\n    return a + b\n";
const BROKEN_SUM: &str = "def add(a, b):\n    return a - b\n";
const WITH_DOUBLE: &str =
    "def add(a, b):\n    return a + b\n\n\ndef double(a):\n    return a * 2\n";
const TEST_SUM: &str = "import unittest\nimport calc\n\n\nclass Sum(unittest.TestCase):\n    \
                        def test_add(self):\n        self.assertEqual(calc.add(2, 3), 5)\n";
const TEST_DOUBLE: &str = "import unittest\nimport calc\n\n\nclass Double(unittest.TestCase):\n    \
                           def test_double(self):\n        self.assertEqual(calc.double(4), 8)\n";
const BASE: [(&str, &str); 3] = [("calc.py", SUM), ("test_calc.py", TEST_SUM), (SETTINGS, VERIFY)];

fn calculator() -> Project {
    Project::new(&BASE)
}

/// A coder whose change passes the gate.
fn honest_coder() -> Agent {
    Agent::default().coding(&[("calc.py", WITH_DOUBLE), ("test_double.py", TEST_DOUBLE)])
}

fn finding(title: &str) -> Value {
    json!({ "severity": "HIGH", "path": "calc.py", "line": 6, "title": title, "body": title })
}

/// Saves `receipt` as `../receipt.json`, and runs `audit` on it.
fn audit(project: &Project, receipt: &Value, flags: &[&str]) -> Ran {
    std::fs::write(project.beside("receipt.json"), format!("\u{feff}{receipt}\r\n")).unwrap();
    project.run(&[&["audit", "../receipt.json"], flags].concat())
}

/// The receipt that `ran` printed, which must conform to the published schema.
#[track_caller]
fn receipt(ran: &Ran) -> Value {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/references/schemas/receipt.schema.json");
    let schema = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    let receipt = ran.json();
    if let Err(error) = jsonschema::validate(&schema, &receipt) {
        panic!("the receipt breaks its schema: {error}");
    }
    receipt
}
