//! Go's linters and formatters.

use super::Go;
use crate::{
    domain::recipe::Variables,
    languages::{
        checkers::{CheckerTable, Checkers, Download, Formatter, input},
        commands::Place,
        shell::{Command, joined},
    },
};

const CHECKS: &[&str] = &["-l", "-d"];

const TABLE: CheckerTable = CheckerTable {
    suppressions: &[
        r"//\s*nolint\b(?::([\w,-]+))?",
        r"//\s*(?:lint:(?:file-)?ignore|revive:disable|#nosec|go:build ignore)\b",
        r"// Code generated .* DO NOT EDIT",
    ],
    configs: &[r"staticcheck\.conf", r"\.?revive\.toml"],
    formatters: &[
        Formatter { program: &["gofmt"], checks: CHECKS, writes: Some("-w") },
        Formatter { program: &["gofumpt"], checks: CHECKS, writes: Some("-w") },
        Formatter { program: &["goimports"], checks: CHECKS, writes: Some("-w") },
        Formatter { program: &["go", "fmt"], checks: &[], writes: None },
    ],
    ..CheckerTable::NONE
};

impl Checkers for Go {
    fn checkers(&self) -> &'static CheckerTable {
        &TABLE
    }

    fn commands_of_action(&self, action: &str, inputs: &Variables) -> Option<String> {
        let (folder, arguments) =
            (input(inputs, "working-directory", "."), input(inputs, "args", ""));
        (action == "golangci/golangci-lint-action")
            .then(|| format!("cd {folder} && golangci-lint run {arguments}"))
    }

    fn download(&self, command: &Command, _: Place) -> Option<Download> {
        let is_install = matches!(command.arguments(), [action, .., package]
            if &**action == "install" && package.contains('@'));
        (command.program() == "go" && is_install).then(|| Download {
            install: Some(format!("GOBIN=\"$ATLASBOT_PREFIX/bin\" {}", joined(&command.words))),
            run: None,
        })
    }
}
