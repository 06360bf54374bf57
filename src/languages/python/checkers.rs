//! Python's linters, formatters and type checkers.

use super::{
    Python,
    installs::{ENVIRONMENT_MANAGERS, split_launcher},
};
use crate::{
    domain::recipe::Variables,
    languages::{
        checkers::{CheckerTable, Checkers, Download, Formatter, input},
        commands::Place,
        script::numbers,
        shell::{Command, Word, joined, option, quoted},
    },
};

const TABLE: CheckerTable = CheckerTable {
    suppressions: &[
        r"#\s*(?:(?:ruff|flake8)\s*:\s*)?noqa\b(?::((?:[ ,]*[a-z]+\d+)+))?",
        r"#\s*(?:type|pyright|ty|pyrefly|ruff)\s*:\s*(?:ignore|disable)\b(?:\[([^\]]*)\])?",
        r"#\s*(?:pylint\s*:\s*(?:disable|skip-file)|mypy\s*:|pyright\s*:\s*(?:basic|report))([^#\n]*)",
        r"#\s*(?:fmt|isort|yapf)\s*:\s*(?:off|skip|disable)",
        r"#\s*(?:nosec|pragma:? no (?:cover|branch))\b",
        r"@(?:typing\.)?no_type_check\b",
    ],
    configs: &[
        r"\.isort\.cfg",
        r"\.coveragerc",
        r"\.bandit",
        r"ty\.toml",
        r"noxfile\.py",
        r"tox\.\w+",
    ],
    manifest_keys: &[
        (
            "pyproject.toml",
            "tool.ruff tool.black tool.isort tool.mypy tool.pyright tool.basedpyright tool.ty \
             tool.pyrefly tool.pylint tool.flake8 tool.bandit tool.codespell tool.coverage \
             tool.pydocstyle tool.pytest tool.tox tool.poe tool.pdm.scripts tool.hatch.envs",
        ),
        (
            "setup.cfg",
            "flake8 pycodestyle pydocstyle mypy isort pylint coverage codespell tool tox testenv",
        ),
    ],
    interpreters: &["python", "python3"],
    formatters: &[
        Formatter { program: &["ruff", "format"], checks: &["--check", "--diff"], writes: None },
        Formatter { program: &["black"], checks: &["--check", "--diff"], writes: None },
        Formatter {
            program: &["isort"],
            checks: &["--check", "--check-only", "-c", "--diff"],
            writes: None,
        },
    ],
};

impl Checkers for Python {
    fn checkers(&self) -> &'static CheckerTable {
        &TABLE
    }

    fn commands_of_action(&self, action: &str, inputs: &Variables) -> Option<String> {
        let (tool, arguments) = match action {
            "astral-sh/ruff-action" | "chartboost/ruff-action" => {
                ("ruff", input(inputs, "args", "check"))
            }
            "psf/black" => ("black", input(inputs, "options", "--check --diff")),
            _ => return None,
        };
        let package = match input(inputs, "version", "") {
            version if numbers(version).is_empty() => tool.to_owned(),
            version if version.starts_with(['~', '=', '<', '>']) => format!("{tool}{version}"),
            version => format!("{tool}=={}", version.trim_start_matches('v')),
        };
        let install = quoted(["pip", "install", &package]);
        Some(format!("{install}\n{tool} {arguments} {}", input(inputs, "src", ".")))
    }

    fn download(&self, command: &Command, _: Place) -> Option<Download> {
        let words = Vec::from_iter(command.words.iter().map(|word| &**word));
        let after = |count: usize| &command.words[count..];
        match words[..] {
            ["uvx", ..] => launched(after(1)),
            ["pipx", "run", ..] => launched(after(2)),
            ["uv", "tool", "run", ..] => launched(after(3)),
            ["pipx", "install", ..] => Some(Download { run: None, ..launched(after(2))? }),
            ["uv", "tool", "install", ..] => Some(Download { run: None, ..launched(after(3))? }),
            // An install of nothing but CI's own tools. Of those, only this one checks code.
            _ if words.windows(2).any(|pair| matches!(pair, ["pip" | "pip3", "install"])) => {
                let linter = words.iter().copied().find(|word| word.starts_with("flake8"));
                Some(Download {
                    install: linter.map(|it| quoted(["pip", "install", it])),
                    run: None,
                })
            }
            _ => None,
        }
    }
}

/// A tool that is fetched and started in one go, as in `uvx ruff@0.9 check`.
fn launched(arguments: &[Word]) -> Option<Download> {
    let (options, command) = split_launcher(arguments);
    let (tool, arguments) = command.split_first()?;
    let name = tool.split(['@', '=', '<', '>', '~', '[']).next()?;
    let package = tool.trim_end_matches("@latest").replace('@', "==");
    let package = option(options, &["--from"]).next().unwrap_or(&package);
    let words = ["pip", "install", package].into_iter().chain(option(options, &["--with"]));
    let install = (!ENVIRONMENT_MANAGERS.contains(&name)).then(|| quoted(words));
    Some(Download { install, run: Some(format!("{name} {}", joined(arguments))) })
}
