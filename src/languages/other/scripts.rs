//! Runs a test file that no runner takes, as a script whose exit code is its result.

use crate::languages::{runners::from_command_folder, shell::quote};

/// `python3 FILE` would put the file's own folder on the import path, and not the project's.
const PYTHON: &str =
    "python3 -c 'import runpy, sys; runpy.run_path(sys.argv.pop(), run_name=\"__main__\")'";

const INTERPRETERS: [(&str, &str); 5] =
    [(".sh", "sh"), (".bash", "bash"), (".py", PYTHON), (".rb", "ruby"), (".pl", "perl")];

/// A file with one of these only defines tests, so it would succeed without running any.
const DEFINITIONS: [&str; 4] = ["def test", "\ntest_", "function test", "@test "];

/// The command that runs the file at `path`, from the folder in which `suite_command` runs.
pub fn command_for_script(path: &str, source: &str, suite_command: &str) -> Option<String> {
    let lines = format!("\n{source}");
    if DEFINITIONS.iter().any(|definition| lines.contains(definition)) {
        return None;
    }
    let by_name = INTERPRETERS.iter().find(|(extension, _)| path.ends_with(extension));
    let by_name = by_name.map(|(_, interpreter)| *interpreter);
    let named = source.lines().next().and_then(|line| line.strip_prefix("#!"));
    let interpreter = if by_name == Some(PYTHON) { by_name } else { named.or(by_name) }?;
    let (prefix, file) = from_command_folder(suite_command, path);
    Some(format!("{prefix}{} {}", interpreter.trim(), quote(&format!("./{file}"))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_runs_with_its_interpreter_unless_it_only_defines_tests() {
        let command = |path, source| command_for_script(path, source, "cd app && make test");
        assert_eq!(command("app/t.sh", "exit 1").unwrap(), "cd app && sh ./t.sh");
        assert_eq!(command("t.sh", "#!/bin/bash -e\r\nfalse").unwrap(), "/bin/bash -e ./t.sh");
        assert_eq!(command("t.sh", "test_it() { false; }"), None);
        assert_eq!(command("t.py", "def test_it():\n    assert False\n"), None);
        assert_eq!(command("t.c", "int main() { return 1; }"), None);
    }
}
