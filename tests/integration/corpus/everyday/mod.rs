//! What a sloppy coder does and what maintainers ask for every day, on another subject in each
//! language. A kind that is missing from a file here is in `holding`, `corners`, `expectations` or
//! that language's own file.

mod go;
mod javascript;
mod python;
mod rust;
mod typescript;

use super::case::Case;

const EDITORCONFIG: &str = "root = true\n\n[*]\ninsert_final_newline = true\n";

fn with_editorconfig(case: Case) -> Case {
    case.write(".editorconfig", EDITORCONFIG).asking("add an .editorconfig")
}

/// Asserts that `case` is VERIFIED beside an old `test` that fails once, at head. The test counts
/// its runs by the length of the file `TALLY`, which it can only do outside the sandbox.
#[track_caller]
fn passes_beside_a_flaky_test(case: Case, path: &str, test: &str) {
    let tally = tempfile::NamedTempFile::new().unwrap();
    let case = case.always(path, &test.replace("TALLY", &format!("{:?}", tally.path())));
    case.with_setting("ATLASBOT_SANDBOX__MODE", "none").run().ends_verified().finding("flaky-test");
}
