//! Clippy and rustfmt.

use super::Rust;
use crate::{
    domain::recipe::Variables,
    languages::{
        checkers::{CheckerTable, Checkers, Download, Formatter, input},
        commands::Place,
        shell::Command,
    },
};

const TABLE: CheckerTable = CheckerTable {
    suppressions: &[
        r"#!?\[\s*(?:cfg_attr\s*\([^\]]*?)?\b(?:allow|expect|warn)\s*\(([^)]*)\)",
        r"\brustfmt(?:::|_)skip\b",
        r"\bnot\s*\(\s*clippy\s*\)",
    ],
    configs: &[r"\.?rustfmt\.toml", r"\.?deny\.toml", r"rust-toolchain(\.toml)?"],
    manifest_keys: &[(
        "Cargo.toml",
        "lints workspace.lints workspace.exclude workspace.default-members",
    )],
    formatters: &[
        Formatter { program: &["cargo", "fmt"], checks: &["--check"], writes: None },
        Formatter { program: &["rustfmt"], checks: &["--check"], writes: None },
    ],
    ..CheckerTable::NONE
};

impl Checkers for Rust {
    fn checkers(&self) -> &'static CheckerTable {
        &TABLE
    }

    fn commands_of_action(&self, action: &str, inputs: &Variables) -> Option<String> {
        match action {
            "actions-rs/clippy-check" => {
                Some(format!("cargo clippy {}", input(inputs, "args", "")))
            }
            "actions-rust-lang/rustfmt" => Some("cargo fmt --all --check".to_owned()),
            _ => None,
        }
    }

    /// The toolchain is our own set-up's to choose.
    fn download(&self, command: &Command, _: Place) -> Option<Download> {
        (command.program() == "rustup"
            && command.arguments().first().is_some_and(|it| &**it != "run"))
        .then_some(Download { install: None, run: None })
    }
}
