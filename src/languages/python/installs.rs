//! Reads the commands of pip, uv, Poetry, PDM and Pipenv.

use crate::languages::{
    commands::{Meaning, Place},
    paths::resolve,
    script::Script,
    shell::{Word, joined, option, quoted, without_options},
};

/// Our own set-up does the work of these tools.
pub(super) const ENVIRONMENT_MANAGERS: [&str; 7] =
    ["tox", "nox", "hatch", "poetry", "pdm", "pipenv", "uv"];
/// The tests need none of these either, so an install of nothing but such tools is left out.
const OTHER_CI_TOOLS: [&str; 11] = [
    "pip",
    "wheel",
    "pipx",
    "virtualenv",
    "build",
    "twine",
    "codecov",
    "coveralls",
    "pre-commit",
    "flit",
    "flake8",
];
/// These options of pip take a value that is not a package.
const PIP_OPTIONS: [&str; 9] = [
    "-r",
    "--requirement",
    "-c",
    "--constraint",
    "-e",
    "--editable",
    "--group",
    "-f",
    "--find-links",
];
/// The options of `uv run` and `uv sync` that choose what is installed.
const UV_SELECTING_FLAGS: [&str; 7] = [
    "--all-extras",
    "--all-groups",
    "--all-packages",
    "--dev",
    "--no-dev",
    "--no-default-groups",
    "--no-install-project",
];
const UV_SELECTING_OPTIONS: [&str; 6] =
    ["--extra", "--group", "--only-group", "--no-group", "--no-extra", "--package"];
const UV_OTHER_OPTIONS: [&str; 9] = [
    "--python",
    "-p",
    "--with",
    "--with-requirements",
    "--with-editable",
    "--directory",
    "--project",
    "--resolution",
    "--from",
];

/// `pip install` with these arguments. The project itself is installed as editable, so that one
/// install can serve every checkout.
pub(super) fn pip_install(arguments: &[Word], place: Place) -> Meaning {
    let flags = ["--system", "--user", "--break-system-packages", "--pre", "--no-cache-dir"];
    let arguments = without_options(arguments, &flags, &["--python", "-p", "--upgrade-strategy"]);
    let mut words = Vec::new();
    let mut is_needed = false;
    for (at, word) in arguments.iter().enumerate() {
        let is_value = at > 0 && PIP_OPTIONS.contains(&&*arguments[at - 1]);
        let name = word.split(['[', '=', '<', '>', '~', '@']).next().unwrap_or_default();
        let is_local = (name.starts_with('.') || name.contains('/'))
            && resolve(place.folder, name)
                .is_some_and(|at| place.listing.all_under(&at).next().is_some());
        if is_local && !is_value {
            words.push("-e");
        }
        // A wheel that CI built from this same project is not there, so the project is installed
        // instead.
        let is_own_wheel = word.contains("dist/") && !is_value && !is_local;
        words.push(if is_own_wheel { "-e ." } else { &word.raw });
        let is_tool = ENVIRONMENT_MANAGERS.contains(&name)
            || OTHER_CI_TOOLS.contains(&name)
            || name.starts_with("tox-");
        is_needed |=
            !is_tool && (!word.starts_with('-') || word.starts_with("-r") || word.contains('='));
    }
    match is_needed {
        true => Meaning::Install(format!("pip install {}", words.join(" "))),
        false => Meaning::Nothing,
    }
}

/// Makes a `uv sync` with only the options that choose what it installs. It never removes a
/// package, since other projects share the environment.
pub(super) fn uv_sync(options: &[Word], place: Place) -> String {
    let mut words = vec!["uv", "sync", "--inexact"];
    words.extend(has_uv_lock(place).then_some("--frozen"));
    words.extend(UV_SELECTING_FLAGS.iter().filter(|flag| options.iter().any(|it| &**it == **flag)));
    for name in &UV_SELECTING_OPTIONS {
        words.extend(option(options, std::slice::from_ref(name)).flat_map(|value| [*name, value]));
    }
    quoted(words)
}

fn has_uv_lock(place: Place) -> bool {
    place.listing.has(place.folder, "uv.lock") || place.listing.has("", "uv.lock")
}

/// Splits the arguments of `uv run` or `uvx` into uv's own options and the command.
pub(super) fn split_launcher(arguments: &[Word]) -> (&[Word], &[Word]) {
    let mut at = 0;
    while let Some(word) =
        arguments.get(at).filter(|word| word.starts_with('-') && &***word != "-m")
    {
        let takes_value =
            UV_SELECTING_OPTIONS.contains(&&**word) || UV_OTHER_OPTIONS.contains(&&**word);
        at += 1 + usize::from(takes_value);
    }
    arguments.split_at(at.min(arguments.len()))
}

/// `uv run` installs and then runs. Tests have no network, so the two are taken apart.
pub(super) fn uv_run(arguments: &[Word], place: Place) -> Meaning {
    let (options, command) = split_launcher(arguments);
    let has = |flag: &str| options.iter().any(|word| &**word == flag);
    let moved = option(options, &["--directory"]).next().and_then(|to| resolve(place.folder, to));
    let place = Place { folder: moved.as_deref().unwrap_or(place.folder), ..place };
    let is_project = place.listing.has(place.folder, "pyproject.toml") && !has("--no-project");

    let mut lines = Vec::new();
    lines.extend((is_project && !has("--no-sync")).then(|| uv_sync(options, place)));
    for (name, flag) in [("--with", ""), ("--with-requirements", "-r "), ("--with-editable", "-e ")]
    {
        lines.extend(
            option(options, &[name]).map(|it| format!("pip install {flag}{}", quoted([it]))),
        );
    }
    let is_for_python = command.first().is_some_and(|it| &**it == "-m" || it.ends_with(".py"));
    lines.push(format!("{}{}", if is_for_python { "python " } else { "" }, joined(command)));

    let mut script = Script::of(String::new(), place.folder, lines);
    let python = option(options, &["--python", "-p"]).next();
    script.versions.extend(python.map(|version| ("python".to_owned(), version.to_owned())));
    Meaning::Runs(vec![script])
}

/// A command of Poetry, PDM or Pipenv. Each installs into the virtual environment that is active.
pub(super) fn lock_tool(tool: &str, arguments: &[Word], place: Place) -> Meaning {
    let start = arguments.iter().position(|word| !word.starts_with('-')).unwrap_or(arguments.len());
    let Some((action, rest)) = arguments[start..].split_first() else { return Meaning::Nothing };
    match &**action {
        "install" | "sync" => {
            let rest = without_options(rest, &["--sync", "--system", "--deploy"], &["--python"]);
            let action = if tool == "poetry" { "install" } else { action };
            Meaning::Install(format!("{tool} {action} {}", joined(&rest)).trim_end().to_owned())
        }
        "run" => {
            let rest = split_launcher(rest).1;
            place.runs([named_script(tool, rest, place).unwrap_or_else(|| joined(rest))])
        }
        _ => named_script(tool, &arguments[start..], place)
            .map_or(Meaning::Nothing, |command| place.runs([command])),
    }
}

/// The command behind one of the tool's own scripts, such as those in `[tool.pdm.scripts]`.
pub(super) fn named_script(tool: &str, words: &[Word], place: Place) -> Option<String> {
    let (name, arguments) = words.split_first()?;
    let pyproject = place.listing.toml(place.folder, "pyproject.toml");
    let pipfile = place.listing.toml(place.folder, "Pipfile");
    let script = match tool {
        "pipenv" => &pipfile["scripts"][&**name],
        "pdm" => &pyproject["tool"]["pdm"]["scripts"][&**name],
        "poe" => &pyproject["tool"]["poe"]["tasks"][&**name],
        _ => return None,
    };
    let text = [script, &script["cmd"], &script["shell"]].into_iter().find_map(|it| it.as_str())?;
    Some(format!("{} {}", super::hatch::with_default_arguments(text).trim(), joined(arguments)))
}
