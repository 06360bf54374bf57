//! Python projects, installed with uv where they are locked for it and with pip otherwise.

use serde_json::Value;

use super::listing::{Listing, is_within, join, outermost};
use super::{Ecosystem, Project, Recipe, on_host, quote};

const MANIFESTS: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];
const MARKERS: [&str; 6] =
    ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "manage.py"];
/// Names for the dependencies of tests. The last is wider, and serves only without the others.
const GROUPS: [&str; 4] = ["test", "tests", "testing", "dev"];
/// What shows that a build makes more than a copy of the source.
const COMPILERS: [&str; 6] =
    ["ext_modules", "ext-modules", "maturin", "mesonpy", "scikit_build", "cffi_modules"];
/// What shows that the project works only once it is installed.
const INSTALLED_ONLY: [&str; 6] =
    ["version_file", "version-file", "write_to", "pytest11", "package-dir", "package_dir"];

pub(super) struct Python;

impl Ecosystem for Python {
    fn name(&self) -> &'static str {
        "python"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["python", "python3", "pytest", "py.test", "uv", "coverage", "poetry"]
    }

    fn folders(&self, listing: &Listing) -> Vec<String> {
        let folders = outermost(listing.folders_with("", &MARKERS));
        let is_stray = |test: &&str| !folders.iter().any(|folder| is_within(test, folder));
        if listing.tests("", &[".py"]).iter().any(is_stray) { vec![String::new()] } else { folders }
    }

    fn test_command(&self, listing: &Listing, folder: &str) -> Option<String> {
        let tests = listing.tests(folder, &[".py"]);
        let first = tests.first()?;
        let manifests = Manifests::read(listing, folder);
        let declares_pytest = manifests.text.contains("pytest")
            || listing.under(folder).any(|path| path.ends_with("conftest.py"));
        if listing.has(folder, "manage.py") && !declares_pytest {
            return Some("python3 manage.py test".to_owned());
        }
        let suits_unittest = |test: &&str| {
            let source = listing.text(folder, test);
            source.contains("TestCase") && !source.contains("pytest")
        };
        let (start, _) = first.rsplit_once('/').unwrap_or_default();
        let is_together =
            tests.iter().all(|test| test.rsplit_once('/').unwrap_or_default().0 == start);
        let can_do_without = !declares_pytest && on_host("pytest").is_none() && is_together;
        if can_do_without && tests.iter().all(suits_unittest) {
            let is_package = start.is_empty() || listing.has(&join(folder, start), "__init__.py");
            let top = if is_package { " -t ." } else { "" };
            let start = quote(&format!("./{start}"));
            return Some(format!("python3 -m unittest discover -s {start}{top} -p '*test*.py'"));
        }
        // pytest passes over `test.py` and `tests.py` unless they are named.
        let is_passed_over =
            |test: &&str| matches!(test.rsplit('/').next(), Some("test.py" | "tests.py"));
        let named = tests.iter().map(|test| format!(" {}", quote(&format!("./{test}"))));
        Some(match tests.iter().all(is_passed_over) {
            true => format!("pytest{}", named.collect::<String>()),
            false => "pytest".to_owned(),
        })
    }

    fn set_up(&self, listing: &Listing, project: &Project, recipe: &mut Recipe) {
        let folder = project.folder.as_str();
        recipe.import_roots.extend(import_roots(listing, folder));
        recipe.reads(listing, folder, |path| {
            let name = path.rsplit('/').next().unwrap_or(path);
            MANIFESTS.contains(&name)
                || ["uv.lock", ".python-version"].contains(&name)
                || is_requirements(path)
        });
        let manifests = Manifests::read(listing, folder);
        recipe.builds_source |= manifests.mention(&COMPILERS);

        let has_pytest = on_host("pytest").is_some();
        let mut arguments = manifests.pip_arguments(listing, folder);
        arguments.retain(|argument| !(has_pytest && argument == "pytest"));
        let uses_uv = !arguments.is_empty() && listing.has(folder, "uv.lock");
        let lacks_pytest = project.command.contains("pytest") && !has_pytest;
        if arguments.is_empty() && !lacks_pytest {
            return;
        }
        recipe.step("", "python_environment");
        let install = if uses_uv {
            if on_host("uv").is_none() {
                recipe.step("", "python3 -m pip install --prefix \"$ATLASBOT_PREFIX\" uv");
            }
            recipe.step(folder, &manifests.uv_sync(listing, folder));
            "uv pip install"
        } else {
            if !arguments.is_empty() {
                let arguments: Vec<_> = arguments.iter().map(|argument| quote(argument)).collect();
                recipe.step(folder, &format!("python3 -m pip install {}", arguments.join(" ")));
            }
            "python3 -m pip install"
        };
        if project.command.contains("pytest") {
            recipe.step("", &format!("has_module pytest || {install} pytest"));
        }
    }
}

/// Where an editable install would point, so that the tests import this tree and no other copy.
fn import_roots(listing: &Listing, folder: &str) -> Vec<String> {
    let mut members = listing.folders_with(folder, &MANIFESTS);
    if members.first().is_none_or(|first| first != folder) {
        members.insert(0, folder.to_owned());
    }
    let roots = |member: String| {
        let holds_modules = |root: &String| {
            !listing.has(root, "__init__.py")
                && listing.under(root).any(|path| path.ends_with(".py"))
        };
        let sources = ["src", "lib", "python"].map(|name| join(&member, name));
        let source = sources.into_iter().find(holds_modules);
        source.into_iter().chain(Some(member.clone()).filter(holds_modules)).collect::<Vec<_>>()
    };
    members.into_iter().flat_map(roots).collect()
}

fn is_requirements(path: &str) -> bool {
    path.ends_with(".txt") && (path.contains("requirements") || path.contains("constraints"))
}

/// What a project says about itself.
struct Manifests {
    pyproject: Value,
    /// Every manifest and requirements file, for the formats that only their own tools can parse.
    text: String,
    /// The requirements files that tests need.
    requirements: Vec<String>,
    has_legacy_dependencies: bool,
}

impl Manifests {
    fn read(listing: &Listing, folder: &str) -> Self {
        let files: Vec<_> = (listing.under(folder))
            .filter(|path| is_requirements(path) && path.matches('/').count() <= 1)
            .collect();
        let about = |word| files.iter().filter(move |path| path.contains(word)).copied();
        let mut requirements: Vec<_> = about("test").collect();
        if requirements.is_empty() {
            requirements.extend(about("dev"));
        }
        requirements.extend(files.iter().find(|path| **path == "requirements.txt"));

        let legacy = listing.text(folder, "setup.py") + &listing.text(folder, "setup.cfg");
        let compact: String = legacy.split_whitespace().collect();
        let others = ["pyproject.toml", "pytest.ini", "tox.ini"].iter().chain(&requirements);
        Self {
            pyproject: listing.toml(folder, "pyproject.toml"),
            text: legacy + &others.map(|name| listing.text(folder, name)).collect::<String>(),
            requirements: requirements.into_iter().map(str::to_owned).collect(),
            has_legacy_dependencies: compact.contains("extras_require")
                || compact.contains("install_requires") && !compact.contains("install_requires=[]"),
        }
    }

    fn mention(&self, signs: &[&str]) -> bool {
        signs.iter().any(|sign| self.text.contains(sign))
    }

    /// The first name for the dependencies of tests that the table at `pointer` has.
    fn group(&self, pointer: &str) -> Option<(&'static str, &Value)> {
        let table = self.pyproject.pointer(pointer)?;
        GROUPS.into_iter().find_map(|name| Some((name, table.get(name)?)))
    }

    fn strings(&self, pointer: &str) -> impl Iterator<Item = String> {
        let list = self.pyproject.pointer(pointer).and_then(Value::as_array);
        list.into_iter().flatten().filter_map(|item| Some(item.as_str()?.to_owned()))
    }

    /// A dependency group with those that it includes.
    fn dependency_group(&self, name: &str) -> Vec<String> {
        let mut names = vec![name];
        let mut found = Vec::new();
        let mut next = 0;
        while let Some(&name) = names.get(next) {
            for item in self.pyproject["dependency-groups"][name].as_array().into_iter().flatten() {
                found.extend(item.as_str().map(str::to_owned));
                let included = item["include-group"].as_str().filter(|name| !names.contains(name));
                names.extend(included);
            }
            next += 1;
        }
        found
    }

    fn needs_installing(&self, listing: &Listing, folder: &str) -> bool {
        let asks_for_metadata = |path: &str| {
            (path.ends_with("/__init__.py") || path.ends_with("version.py"))
                && path.matches('/').count() <= 2
                && listing.text(folder, path).contains("importlib")
        };
        let has_other_layout =
            |sign: &&str| sign.starts_with("package") && self.text.contains("src");
        let signs: Vec<_> =
            INSTALLED_ONLY.into_iter().filter(|sign| !has_other_layout(sign)).collect();
        let is_package = listing.has(folder, "setup.py")
            || ["/project/name", "/tool/poetry/name"]
                .iter()
                .any(|name| self.pyproject.pointer(name).is_some());
        is_package
            && (self.mention(&COMPILERS)
                || self.mention(&signs)
                || listing.under(folder).any(asks_for_metadata))
    }

    /// What to pass to `pip install`, which is nothing for a project without dependencies.
    fn pip_arguments(&self, listing: &Listing, folder: &str) -> Vec<String> {
        let extra = self.group("/project/optional-dependencies").map(|(name, _)| name);
        let mut arguments: Vec<_> = self.strings("/project/dependencies").collect();
        if let Some(extra) = extra {
            arguments.extend(self.strings(&format!("/project/optional-dependencies/{extra}")));
        }
        let own_extras = format!("{}[", self.pyproject["project"]["name"].as_str().unwrap_or("."));
        let poetry = &self.pyproject["tool"]["poetry"];
        let only_the_build_knows = self.has_legacy_dependencies
            || self.strings("/project/dynamic").any(|field| field.ends_with("dependencies"))
            || arguments.iter().any(|argument| argument.starts_with(&own_extras))
            || poetry["dependencies"].as_object().is_some_and(|table| table.len() > 1);
        let has_scripts = !arguments.is_empty() && self.pyproject["project"]["scripts"].is_object();
        if only_the_build_knows || has_scripts || self.needs_installing(listing, folder) {
            let target = format!(".[{}]", extra.unwrap_or("test,tests,testing"));
            arguments = vec!["-e".to_owned(), target];
        }

        if let Some((name, _)) = self.group("/dependency-groups") {
            arguments.extend(self.dependency_group(name));
        }
        arguments.extend(self.strings("/tool/uv/dev-dependencies"));
        let group = self.group("/tool/poetry/group").map(|(_, group)| &group["dependencies"]);
        let group = group.unwrap_or(&poetry["dev-dependencies"]).as_object();
        arguments.extend(group.into_iter().flat_map(|table| table.keys().cloned()));
        for file in &self.requirements {
            let text = listing.text(folder, file);
            let mut lines =
                text.lines().map(str::trim).filter(|l| !l.is_empty() && !l.starts_with('#'));
            match lines.clone().all(|line| line == "pytest") {
                true => arguments.extend(lines.next().map(str::to_owned)),
                false => arguments.extend(["-r".to_owned(), file.clone()]),
            }
        }
        if listing.has(folder, "uv.lock") && self.pyproject["tool"]["uv"]["workspace"].is_object() {
            arguments.extend(["-e".to_owned(), ".".to_owned()]);
        }
        arguments
    }

    fn uv_sync(&self, listing: &Listing, folder: &str) -> String {
        let mut command = "uv sync --frozen --inexact --all-packages".to_owned();
        if !self.needs_installing(listing, folder)
            && !self.pyproject["project"]["scripts"].is_object()
        {
            command += " --no-install-workspace";
        }
        for (flag, table) in
            [("extra", "/project/optional-dependencies"), ("group", "/dependency-groups")]
        {
            if let Some((name, _)) = self.group(table) {
                command += &format!(" --{flag} {name}");
            }
        }
        command
    }
}
