//! Answers to `remember`, `forget` and `memory`.

use super::{Links, Markdown, markdown::md};
use crate::domain::{id::MemoryId, memory::Entry};

pub fn remembered(links: &Links, entry: &Entry) -> Markdown {
    Markdown::blocks([
        md!("**Remembered as `{}`:** {}", entry.id, Markdown::text(&entry.text)),
        md!(
            "The models that review and write changes see it from now on. To undo, comment {}.",
            links.command(&format!("forget {}", entry.id))
        ),
    ])
}

pub fn forgotten(entry: &Entry) -> Markdown {
    md!("**Forgot `{}`:** {}", entry.id, Markdown::text(&entry.text))
}

pub fn list(links: &Links, entries: &[Entry]) -> Markdown {
    if entries.is_empty() {
        return md!(
            "**Memory is empty.** To add a rule, comment {}.",
            links.command("remember <text>")
        );
    }
    let row = |entry: &Entry| {
        let origin = Markdown::text(&format!("{}; {}", entry.kind, entry.origin()));
        [md!("`{}`", entry.id), md!("{} <sub>{}</sub>", Markdown::text(&entry.text), origin)]
    };
    Markdown::blocks([
        md!("To drop an entry, comment {}.", links.command("forget <id>")),
        Markdown::table([md!("Id"), md!("Entry")], entries.iter().map(row)),
    ])
}

pub fn unknown(links: &Links, id: &MemoryId) -> Markdown {
    md!("**Memory holds no `{}`.** To list its entries, comment {}.", id, links.command("memory"))
}

pub fn not_stored(why_and_next: &str) -> Markdown {
    md!("**Nothing was remembered:** {}.", Markdown::text(why_and_next))
}

pub fn not_writable(reason: &str) -> Markdown {
    md!(
        "**Memory could not be changed:** {}. The token needs `contents: write`.",
        Markdown::text(reason)
    )
}
