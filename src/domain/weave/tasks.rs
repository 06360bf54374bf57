//! Reads the open tasks of a Markdown checklist.

use std::sync::LazyLock;

use regex::Regex;

/// The most open tasks that one run takes on.
pub const MAX_TASKS: usize = 50;

/// A box, with the star by which Kiro marks an optional task.
static ITEM: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*(?:[-*+]|\d+[.)])\s*\[(?<mark>[ xX~-]?)\](?<optional>\\?\*)?\s+(?<title>\S.*)")
        .expect("a valid pattern")
});

/// Kiro numbers a sub-task `2.1`, and does not always indent it.
static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\d+(?:\.\d+)*").expect("a valid pattern"));

struct Item<'a> {
    indent: usize,
    number: Option<&'a str>,
    is_open: bool,
    lines: Vec<&'a str>,
}

/// Each open task with the details under it, in order. A task that has sub-tasks is done by doing
/// those, and they carry its text. Ticked and optional tasks are left out.
pub fn open_tasks(markdown: &str) -> Vec<String> {
    let items = items(markdown);
    let mut parents: Vec<&Item> = Vec::new();
    let mut tasks = Vec::new();
    for (index, item) in items.iter().enumerate() {
        while parents.pop_if(|parent| !parent.holds(item)).is_some() {}
        let is_leaf = items.get(index + 1).is_none_or(|next| !item.holds(next));
        if is_leaf && item.is_open && parents.iter().all(|parent| parent.is_open) {
            let context =
                parents.last().map(|parent| format!("\n\nPart of: {}", parent.lines.join("\n")));
            tasks.push(item.lines.join("\n") + &context.unwrap_or_default());
            if tasks.len() > MAX_TASKS {
                break;
            }
        }
        parents.push(item);
    }
    tasks
}

fn items(markdown: &str) -> Vec<Item<'_>> {
    let mut items: Vec<Item> = Vec::new();
    let (mut in_code, mut in_item) = (false, false);
    for line in
        markdown.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim().is_empty())
    {
        let margin = line.chars().take_while(|c| c.is_whitespace());
        let indent = margin.map(|c| if c == '\t' { 4 } else { 1 }).sum();
        let is_fence = line.trim_start().starts_with("```");
        match ITEM.captures(line).filter(|_| !in_code) {
            Some(found) => {
                let title = found.name("title").map_or("", |title| title.as_str()).trim_end();
                let is_ticked = found["mark"].eq_ignore_ascii_case("x");
                let is_open = !is_ticked && found.name("optional").is_none();
                let number = NUMBER.find(title).map(|number| number.as_str());
                items.push(Item { indent, number, is_open, lines: vec![title] });
                in_item = true;
            }
            None => match items.last_mut().filter(|item| in_item && indent > item.indent) {
                Some(item) => item.lines.push(line.trim()),
                None => in_item = false,
            },
        }
        in_code ^= is_fence;
    }
    items
}

impl Item<'_> {
    fn holds(&self, other: &Self) -> bool {
        match self.number.zip(other.number) {
            Some((own, other)) if other.starts_with(&format!("{own}.")) => true,
            // 2.2 follows 2.1, however it is indented.
            Some((_, other)) if other.contains('.') => false,
            _ => other.indent >= self.indent + 2,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;
    use crate::domain::testing::seeded;

    #[test]
    fn a_kiro_list_reads_as_it_is() {
        let list = "# Implementation Plan\n\n- [x] 1. Set up\n  - Done long ago\n\n\
                    - [ ] 2. Paging\n- [-] 2.1 Add the offset\n  - Count from one\n  - _Requirements: 1.1_\n\n\
                    \x20 - [ ]* 2.2 Property tests\n- [ ] 3. Document it\n\n## Notes\n  indented prose\n\
                    ```\n- [ ] an example\n```\n";
        let first =
            "2.1 Add the offset\n- Count from one\n- _Requirements: 1.1_\n\nPart of: 2. Paging";
        assert_eq!(open_tasks(list), [first, "3. Document it"]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_flat_list_gives_its_unticked_items(
            items in vec(("[a-zé][a-z ]{0,8}[a-z]", any::<bool>()), 0..8),
            bullet in "[-*+]|1\\.",
            ending in "\n|\r\n| \n\n",
        ) {
            let line = |(title, done): &(String, bool)| {
                format!("{bullet} [{}] {title}{ending}", if *done { 'X' } else { ' ' })
            };
            let list = format!("\u{feff}{}", items.iter().map(line).collect::<String>());
            let open = items.into_iter().filter(|(_, done)| !done).map(|(title, _)| title);
            prop_assert_eq!(open_tasks(&list), open.collect::<Vec<_>>());
        }
    }
}
