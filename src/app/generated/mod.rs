//! Checks the parts of `references/` that are generated from the code.

mod action;
mod command_line;
mod comments;

use std::{env, fs, path::Path};

const MARKER: &str =
    "<!-- Generated from here on. `UPDATE_REFERENCES=1 cargo test --bin atlasbot` rewrites it. -->";

/// Requires that `file` ends with the marker and then `generated`.
pub fn assert_tail_is(file: &str, generated: &str) {
    let current = read(file);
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

/// A Markdown table. A cell may hold line breaks and bars.
pub fn table<const N: usize>(head: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| {
        let cells = cells.map(|cell| cell.replace('\n', " ").replace('|', "\\|"));
        format!("| {} |\n", cells.join(" | "))
    };
    let rows = String::from_iter(rows.map(line));
    format!("{}|{}\n{rows}", line(head.map(str::to_owned)), "---|".repeat(N))
}

fn read(file: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap()
}
