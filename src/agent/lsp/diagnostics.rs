//! Gets a file's diagnostics from a server, and tells which of them an edit has caused.

use std::{
    collections::HashMap,
    hash::Hash,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    client::Client,
    inbox::Inbox,
    protocol::{Diagnostic, uri_of},
};

/// The wait for a report that may never come: some servers say nothing of a file that stays clean.
const IN_CASE: Duration = Duration::from_secs(3);

/// Reports come in parts, as for syntax and then for types. They are whole after such a silence.
const LULL: Duration = Duration::from_millis(400);
const LULL_AFTER_OPENING: Duration = Duration::from_secs(2);

/// The diagnostics that `file` has as `after`, and did not have as `before`.
pub fn caused_by_edit(
    client: &mut Client,
    file: &Path,
    before: Option<&str>,
    after: &str,
) -> Result<Vec<Diagnostic>> {
    let old =
        before.map(|text| of_text(client, file, text)).transpose()?.unwrap_or(Some(Vec::new()));
    let Some((old, new)) = old.zip(of_text(client, file, after)?) else { return Ok(Vec::new()) };
    Ok(newcomers((&old, before.unwrap_or_default()), (new, after)))
}

/// Returns `None` if the server refuses to say.
fn of_text(client: &mut Client, file: &Path, text: &str) -> Result<Option<Vec<Diagnostic>>> {
    client.show(file, text)?;
    let inbox = &client.session.inbox;
    if !inbox.answers_for_diagnostics && !inbox.documents[file].is_settled {
        await_reports(client, file)?;
    }
    // The server may have offered to answer only while we waited.
    if !client.session.inbox.answers_for_diagnostics {
        return Ok(Some(client.session.inbox.documents[file].published.clone()));
    }
    let params = json!({"textDocument": {"uri": uri_of(file)?}});
    let answer = client.session.ask("textDocument/diagnostic", &params)?;
    Ok(answer.ok().map(|report| Diagnostic::all_in(&report["items"])))
}

fn await_reports(client: &mut Client, file: &Path) -> Result<()> {
    let Client { session, is_reticent, .. } = client;
    let has_more_than = |seen| {
        move |inbox: &Inbox| inbox.answers_for_diagnostics || inbox.documents[file].reports > seen
    };
    let document = &session.inbox.documents[file];
    let is_due = document.version == 1 || document.is_versioned || !document.published.is_empty();
    let wait =
        if is_due && !*is_reticent { session.patience } else { IN_CASE.min(session.patience) };
    let deadline = Instant::now() + session.patience;

    if session.listen(wait, has_more_than(0))? {
        while Instant::now() < deadline && !session.inbox.answers_for_diagnostics {
            session.wait_for_work()?;
            let document = &session.inbox.documents[file];
            let is_first = document.version == 1 && !document.is_versioned;
            let lull = if is_first { LULL_AFTER_OPENING } else { LULL };
            if !session.listen(lull, has_more_than(document.reports))? {
                break;
            }
        }
    } else {
        *is_reticent |= is_due;
        // A server must refuse a request that it does not know, and one that hangs will not.
        let limit = deadline.saturating_duration_since(Instant::now()).max(session.patience / 4);
        _ = session.request("$/ping", Value::Null, limit)?;
    }
    session.inbox.documents.entry(file.to_owned()).and_modify(|it| it.is_settled = true);
    Ok(())
}

/// The `new` diagnostics that no `old` one accounts for. An edit moves lines, so two are paired by
/// their message and the text of their line, and failing that by their message alone.
fn newcomers(
    (old, before): (&[Diagnostic], &str),
    (new, after): (Vec<Diagnostic>, &str),
) -> Vec<Diagnostic> {
    let (old, new) = (with_lines(old, before), with_lines(&new, after));
    let (old, new) = unpaired(old, new, |&(diagnostic, line)| (&diagnostic.message, line));
    let (_, new) = unpaired(old, new, |&(diagnostic, _)| &diagnostic.message);
    new.into_iter().map(|(diagnostic, _)| diagnostic.clone()).collect()
}

fn with_lines<'a>(all: &'a [Diagnostic], text: &'a str) -> Vec<(&'a Diagnostic, &'a str)> {
    let lines = Vec::from_iter(text.lines());
    let line = |it: &Diagnostic| lines.get(it.range.start.line as usize).map_or("", |it| it.trim());
    all.iter().map(|diagnostic| (diagnostic, line(diagnostic))).collect()
}

/// What is left of each list when items with equal keys are taken out in pairs.
fn unpaired<T, K: Eq + Hash>(
    old: Vec<T>,
    mut new: Vec<T>,
    key: impl Fn(&T) -> K,
) -> (Vec<T>, Vec<T>) {
    let mut by_key = HashMap::<K, Vec<T>>::new();
    old.into_iter().for_each(|item| by_key.entry(key(&item)).or_default().push(item));
    new.retain(|item| by_key.get_mut(&key(item)).and_then(Vec::pop).is_none());
    (by_key.into_values().flatten().collect(), new)
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;
    use crate::{
        agent::lsp::protocol::{Position, Range},
        domain::testing::seeded,
    };

    /// The numbers of the lines that have become faulty. A line with `!` is faulty.
    fn new_faults(before: &str, after: &str) -> Vec<u32> {
        let faults = |text: &str| {
            let faulty = (0..).zip(text.lines()).filter(|(_, line)| line.contains('!'));
            Vec::from_iter(faulty.map(|(line, _)| Diagnostic {
                range: Range { start: Position { line, character: 0 } },
                severity: None,
                message: "faulty".to_owned(),
            }))
        };
        let new = newcomers((&faults(before), before), (faults(after), after));
        new.iter().map(|diagnostic| diagnostic.range.start.line).collect()
    }

    #[test]
    fn an_old_fault_is_not_new_for_being_moved_or_reworded() {
        assert_eq!(new_faults("a!\nb", "c\nb\n  a!"), [0; 0]);
        assert_eq!(new_faults("a!\nb", "c!\nb"), [0; 0]);
        assert_eq!(new_faults("a!\nb", "c!\na!"), [0]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn an_inserted_fault_is_the_only_new_one(mut lines in vec("[ab]!?", 0..8), at in 0..8usize) {
            let (before, at) = (lines.join("\n"), at.min(lines.len()));
            lines.insert(at, "c!".to_owned());
            prop_assert_eq!(new_faults(&before, &lines.join("\n")), [at as u32]);
        }
    }
}
