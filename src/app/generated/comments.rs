//! Keeps the table in `commands.md` equal to the one behind the parser and `help`.

use super::{assert_tail_is, table};
use crate::domain::conversation::manual::COMMANDS;

#[test]
fn the_manual_lists_every_comment_command() {
    let rows = COMMANDS.iter().map(|entry| {
        let example = format!("`/atlasbot {}`", entry.example);
        [format!("`{}`", entry.usage), entry.effect.to_owned(), example]
    });
    let table = table(["Command", "Effect", "Example"], rows);
    assert_tail_is("references/reference/commands.md", &format!("## Every command\n\n{table}"));
}
