//! Where a file's name leaves it in doubt, asks who used it at base: the tests or the product.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::{
    documents::{file_name, is_code},
    runners::{Role, role},
    sides::pattern,
};
use crate::{domain::change::Change, git::Repo};

/// Helpers for tests that are kept outside the test folders.
pub(super) static HELPS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)(?:^|/)(testing|test[_-]?(?:utils?|helpers?|support))(?:/|\.(?:py|[jt]s|go)$)")
});

/// Expected output that is kept outside the test folders.
pub(super) static EXPECTATIONS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)(^|[/._-])(expected|goldens?|snapshots|fixtures|approved)([/._-]|$)")
});

/// Data that may be the tests' or the product's, depending on which of them reads it.
static DATA: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)(^|[/._-])(data|cases|vectors|samples|answers|outputs?|baselines?)([/._-]|$)")
});

/// Modules that serve the tests if they assert, and nothing else imports them.
static MAY_HELP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)(^|/)(_?helpers?|support|assert\w*|matchers)\.(py|[cm]?[jt]s)$")
});

/// Whether a file that is only named like a test, such as `ab_test.py`, belongs to the product.
pub(super) fn is_product(repo: &Repo, change: &Change, path: &str) -> Result<bool> {
    let Some((stem, extension)) = file_name(path).rsplit_once('.') else { return Ok(false) };
    let is_filed = path.rsplit('/').skip(1).any(|folder| folder.contains("test"));
    if is_filed || matches!(stem, "test" | "tests") || matches!(extension, "go" | "rs") {
        return Ok(false);
    }
    is_imported_or_tested(repo, change, path, stem)
}

/// Whether a file such as `testutil.py` serves the tests alone. A library may publish one.
pub(super) fn is_helper(repo: &Repo, change: &Change, path: &str) -> Result<bool> {
    let Some(name) = HELPS.captures(path).filter(|_| !path.ends_with(".rs")) else {
        return Ok(false);
    };
    Ok(!is_imported_or_tested(repo, change, path, &name[1])?)
}

/// Whether an ordinary name leaves it open that a file is the tests' data or helper.
pub(super) fn is_doubtful(path: &str) -> bool {
    if !is_code(path) {
        return DATA.is_match(path);
    }
    let is_filed =
        path.rsplit('/').skip(1).any(|folder| matches!(folder, "spec" | "specs" | "e2e"));
    let is_imported_by_name = !path.ends_with(".rs") && !path.ends_with(".go");
    is_imported_by_name && (is_filed || EXPECTATIONS.is_match(path) || MAY_HELP.is_match(path))
}

/// Whether the base's tests use a doubtful file, and its source does not.
pub(super) fn serves_tests_alone(repo: &Repo, change: &Change, path: &str) -> Result<bool> {
    let Some(text) = repo.read_text(change.base, path)? else { return Ok(false) };
    let name = file_name(path);
    if !is_code(path) {
        let folder = path.rsplit('/').nth(1).unwrap_or(name);
        let [a, b, c] = ["/", "\"", "'"].map(|end| format!("{folder}{end}"));
        return Ok(is_named_by(repo, change, Role::Test, &[name])?
            && !is_named_by(repo, change, Role::Source, &[name, &a, &b, &c])?);
    }
    let stem = name.split('.').next().unwrap_or(name);
    let asserts = text.contains("assert") || text.contains("expect(");
    Ok((asserts || !MAY_HELP.is_match(path))
        && is_named_by(repo, change, Role::Test, &[stem])?
        && !is_imported_or_tested(repo, change, path, stem)?)
}

/// Whether a module of a package named `test`, such as `web/test/client.py`, is imported by source.
pub(super) fn is_shipped(repo: &Repo, change: &Change, path: &str) -> Result<bool> {
    let stem = file_name(path).split('.').next().unwrap_or_default();
    let [python, script] = [format!("test.{stem} import"), format!("./test/{stem}")];
    is_named_by(repo, change, Role::Source, &[&python, &script])
}

/// Whether any of the base's code in this role holds one of `names`.
pub(super) fn is_named_by(
    repo: &Repo,
    change: &Change,
    wanted: Role,
    names: &[&str],
) -> Result<bool> {
    for path in repo.files(change.base)?.iter().filter(|path| is_code(path) && role(path) == wanted)
    {
        let text = repo.read_text(change.base, path)?.unwrap_or_default();
        if names.iter().any(|name| text.contains(name)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the base's source imports the module `name` at `path`, or a test file is named after it.
fn is_imported_or_tested(repo: &Repo, change: &Change, path: &str, name: &str) -> Result<bool> {
    let imports = |line: &str| {
        // A line of Go's import block is a bare string.
        let is_import =
            line.contains("import") || line.contains("require(") || line.starts_with("\t\"");
        is_import && line.contains(name)
    };
    for other in repo.files(change.base)?.iter().filter(|other| *other != path && is_code(other)) {
        let is_found = match role(other) {
            Role::Test => other.contains(name),
            Role::Source => {
                repo.read_text(change.base, other)?.is_some_and(|text| text.lines().any(imports))
            }
            _ => false,
        };
        if is_found {
            return Ok(true);
        }
    }
    Ok(false)
}
