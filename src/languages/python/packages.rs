//! Python projects, and the virtual environment that they are tested in.

use serde_json::Value;

use super::{
    Python, interpreter,
    manifests::{Manifests, is_requirements, is_version_file},
};
use crate::languages::{
    listing::{Listing, outermost},
    packages::{Installs, Layout, Packages, Project, Setup},
    paths::{file_name, is_within, join, relative},
    script::{Versions, has_any_word},
    shell::{in_folder, on_host, quoted},
};

const MANIFESTS: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];
const MARKERS: [&str; 7] = [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "requirements.txt",
    "pytest.ini",
    "manage.py",
    "Pipfile",
];
const OTHER_INPUTS: [&str; 8] = [
    "uv.lock",
    "poetry.lock",
    "pdm.lock",
    "Pipfile",
    "Pipfile.lock",
    ".python-version",
    "Cargo.toml",
    "Cargo.lock",
];
const CHECKERS: [&str; 7] = ["pytest", "coverage", "ruff", "mypy", "pyright", "black", "isort"];

const LAYOUT: Layout = Layout {
    manifests: &["pyproject.toml"],
    functions: include_str!("setup.sh"),
    variables: &[
        // Tests that take their parameters from a set then have the same ids in every run.
        ("PYTHONHASHSEED", "0"),
        ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
        ("UV_LINK_MODE", "copy"),
    ],
    offline: &[("UV_NO_SYNC", "1"), ("UV_OFFLINE", "1")],
    stores: &[("UV_PYTHON_INSTALL_DIR", "python")],
    outputs: &[],
    environments: &[
        ("VIRTUAL_ENV", "venv"),
        ("UV_PROJECT_ENVIRONMENT", "venv"),
        ("UV_PYTHON", "venv"),
    ],
    program_folders: &["venv/bin", ".venv/bin"],
    installed: &["_version.py", "version.py", "__version__.py"],
    caches: &["__pycache__"],
};

impl Packages for Python {
    fn name(&self) -> &'static str {
        "python"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["python", "python3", "pip", "pytest", "py.test", "uv", "coverage", "poetry"]
    }

    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    /// The packages of a monorepo are projects of their own, unless it has tests outside them.
    fn folders(&self, listing: &Listing) -> Vec<String> {
        let marked = listing.folders_with("", &MARKERS);
        let tests = listing.tests("", &[".py"]);
        let hold_all = |folders: &Vec<String>| {
            tests.iter().all(|test| folders.iter().any(|folder| is_within(test, folder)))
        };
        let packages = listing.folders_with("", &MANIFESTS).into_iter();
        let members = outermost(packages.filter(|folder| !folder.is_empty()));
        let members = Some(members).filter(|members| members.len() > 1 && !tests.is_empty());
        let mut layouts = members.into_iter().chain([outermost(marked)]);
        layouts.find(hold_all).unwrap_or_else(|| vec![String::new()])
    }

    fn depends_on(&self, listing: &Listing, folder: &str, other: &str) -> bool {
        // Nothing is known about a folder with no name, such as an application's.
        let name = Manifests::read(listing, other).name();
        name.is_none_or(|name| Manifests::read(listing, folder).words().contains(&name))
    }

    fn declared_installs(&self, listing: &Listing, project: &Project) -> Vec<String> {
        let manifests = Manifests::read(listing, &project.folder);
        let mut installs = manifests.installs(project.installs == Installs::Everything);
        // The index may lack the packages beside this one, or have older versions of them.
        let siblings = siblings(listing, &project.folder);
        let editables = siblings.iter().map(|it| quoted(["-e", &relative(&project.folder, it)]));
        let editables = Vec::from_iter(editables).join(" ");
        for install in installs.iter_mut().filter(|_| !editables.is_empty()) {
            *install = install.replace("pip install ", &format!("pip install {editables} "));
        }
        installs
    }

    fn set_up(&self, listing: &Listing, project: &Project, installs: &[String], setup: &mut Setup) {
        let folder = project.folder.as_str();
        let manifests = Manifests::read(listing, folder);
        let siblings = siblings(listing, folder);
        let roots = [folder].into_iter().chain(siblings.iter().map(String::as_str));
        for root in roots.flat_map(|folder| import_roots(listing, folder)) {
            let variables = ["PYTHONPATH", "ATLASBOT_IMPORT_ROOTS"];
            setup.search_paths.extend(variables.map(|name| (name, root.clone())));
        }

        let commands = [installs, &project.commands].concat().join("\n");
        let needs_pytest = has_any_word(&commands, "pytest");
        let python = interpreter::choose(listing, folder, &project.versions);
        let is_given = matches!(project.installs, Installs::Given(_));
        let lacks_pytest = needs_pytest && on_host("pytest").is_none();
        if installs.is_empty() && python.is_none() && !is_given && !lacks_pytest {
            return;
        }
        // The projects share one environment, and the first chooses its interpreter.
        if !setup.tools.iter().any(|step| step.starts_with("python_environment")) {
            let fallback = interpreter::fallback(listing, folder);
            let python = python.as_deref().unwrap_or("python3");
            setup.tool("", &quoted(["python_environment", python, &fallback]));
            if !matches!(project.installs, Installs::Scripted(_)) {
                setup.tool("", "see_host_packages");
            }
            setup.tool("", "provide_pip && add_launchers");
        }
        for tool in ["poetry", "pdm", "pipenv"].iter().filter(|tool| has_any_word(&commands, tool))
        {
            setup.tool("", &format!("python_tool {tool}"));
        }
        if matches!(project.installs, Installs::Scripted(_)) {
            let optional = |install: &String| in_folder(folder, &format!("{install} || true"));
            setup.installs.splice(..0, unscripted(listing, project, installs).iter().map(optional));
        }
        if needs_pytest {
            setup.install("", "provide_pytest");
        }
        if manifests.is_compiled() {
            setup.build(folder, "pip install --no-deps --force-reinstall -e .");
        }
        if manifests.has_version_from_tags() {
            setup.facts.extend(listing.nearest_tag());
        }
        setup.reads(listing, "", |path| {
            let name = file_name(path);
            MANIFESTS.contains(&name) || OTHER_INPUTS.contains(&name) || is_requirements(path)
        });
        setup.reads(listing, folder, |path| is_version_file(listing, folder, path));
    }

    fn lock_steps(&self, listing: &Listing, folder: &str, name: &str) -> Option<Vec<String>> {
        let (tool, manifest, command) = match name {
            "uv.lock" => ("uv", "pyproject.toml", "uv lock"),
            // Poetry 2 keeps the pins by itself, and has dropped the option.
            "poetry.lock" => ("poetry", "pyproject.toml", "poetry lock --no-update || poetry lock"),
            "pdm.lock" => ("pdm", "pyproject.toml", "pdm lock --update-reuse"),
            "Pipfile.lock" => ("pipenv", "Pipfile", "pipenv lock"),
            _ => return None,
        };
        let python = interpreter::choose(listing, folder, &Versions::new());
        let fallback = interpreter::fallback(listing, folder);
        let steps = vec![
            quoted(["python_environment", python.as_deref().unwrap_or("python3"), &fallback]),
            format!("python_tool {tool}"),
            in_folder(folder, command),
        ];
        listing.has(folder, manifest).then_some(steps)
    }

    fn setup_input(&self, listing: &Listing, folder: &str, name: &str) -> Option<Value> {
        let mut pyproject = (name == "pyproject.toml").then(|| listing.toml(folder, name))?;
        let top = pyproject.as_object_mut()?;
        if let Some(Value::Object(mut tools)) = top.remove("tool") {
            tools.retain(|tool, _| !CHECKERS.contains(&tool.as_str()));
            top.extend(tools.into_iter().map(|(tool, table)| (format!("tool.{tool}"), table)));
        }
        Some(pyproject)
    }
}

/// Installs the project itself and the dependencies that it declares. A script's installs may leave
/// them out, and a change that comes to need them cannot edit that script.
fn unscripted(listing: &Listing, project: &Project, installs: &[String]) -> Vec<String> {
    let any_has = |signs: &[&str]| {
        let has_sign = |install: &String| signs.iter().any(|sign| install.contains(sign));
        installs.iter().any(|install| !install.contains("pip install") || has_sign(install))
    };
    let mut missing = Vec::new();
    if !any_has(&[" -r", " -e", "--req"]) {
        missing = Python.declared_installs(listing, project);
    }
    if missing.is_empty()
        && !any_has(&[" -e"])
        && Manifests::read(listing, &project.folder).is_package()
    {
        missing.push("pip install -e .".to_owned());
    }
    missing
}

/// The other packages of a monorepo that the one in `folder` needs, directly or through others.
fn siblings(listing: &Listing, folder: &str) -> Vec<String> {
    let others = if folder.is_empty() { Vec::new() } else { Python.folders(listing) };
    let named = |other: String| Some((Manifests::read(listing, &other).name()?, other));
    let mut others = Vec::from_iter(others.into_iter().filter(|it| it != folder).filter_map(named));
    let mut needed = vec![folder.to_owned()];
    let mut next = 0;
    while let Some(user) = needed.get(next).filter(|_| !others.is_empty()) {
        let words = Manifests::read(listing, user).words();
        needed.extend(
            others.extract_if(.., |(name, _)| words.contains(name)).map(|(_, other)| other),
        );
        next += 1;
    }
    needed.split_off(1)
}

/// The folders that an editable install would point to. With them, the tests import this tree and
/// no other copy.
fn import_roots(listing: &Listing, folder: &str) -> Vec<String> {
    let mut members = listing.folders_with(folder, &MANIFESTS);
    if members.first().is_none_or(|first| first != folder) {
        members.insert(0, folder.to_owned());
    }
    let holds_modules =
        |root: &String| !listing.has(root, "__init__.py") && listing.has_any(root, ".py");
    let roots = |member: String| {
        let sources = ["src", "lib", "python"].map(|name| join(&member, name));
        [sources.into_iter().find(holds_modules), Some(member).filter(holds_modules)]
    };
    members.into_iter().flat_map(roots).flatten().collect()
}
