//! Checks the parts of `references/` that are generated from the code.

use std::{env, fs, path::Path};

const MARKER: &str =
    "<!-- Generated from here on. `UPDATE_REFERENCES=1 cargo test --bin atlasbot` rewrites it. -->";

/// Requires that `file` ends with the marker and then `generated`.
pub fn assert_tail_is(file: &str, generated: &str) {
    let current = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap();
    let written = current.split(MARKER).next().unwrap().trim_end();
    assert_is(file, &format!("{written}\n\n{MARKER}\n\n{generated}"));
}

pub fn assert_is(file: &str, generated: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    if env::var_os("UPDATE_REFERENCES").is_some() {
        fs::write(&path, generated).unwrap();
    }
    let is_current = fs::read_to_string(path).is_ok_and(|current| current == generated);
    assert!(is_current, "{file} is out of date: UPDATE_REFERENCES=1 cargo test --bin atlasbot");
}
