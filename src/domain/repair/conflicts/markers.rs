//! Reads the conflict markers that git writes into a file.

use std::{
    collections::{HashMap, HashSet},
    iter,
};

/// The label of the branch's own side of a conflict.
pub const OUR_LABEL: &str = "HEAD";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Merged,
    Marker,
    Ours,
    Theirs,
}

/// The number of the first marker in `resolved`. A line that only looks like one, such as the rule
/// under a heading, follows the same line in one of the `parents`.
pub fn first_left(resolved: &str, parents: &[String]) -> Option<u32> {
    let known: HashSet<_> = parents.iter().flat_map(|it| lookalikes(it).map(|it| it.1)).collect();
    lookalikes(resolved).find(|(_, lines)| !known.contains(lines)).map(|(number, _)| number)
}

/// `conflicted` with the target's side of each conflict, and all that merged by itself.
pub fn taking_theirs(conflicted: &str) -> String {
    let kept = parts(conflicted).filter(|(part, _)| matches!(part, Part::Merged | Part::Theirs));
    kept.map(|(_, line)| line).collect()
}

/// How many lines of `conflicted` are in conflict.
pub fn lines_in_conflict(conflicted: &str) -> usize {
    parts(conflicted).filter(|(part, _)| matches!(part, Part::Ours | Part::Theirs)).count()
}

/// Whether `resolved` keeps every line that merged by itself, and has none that neither side wrote.
pub fn only_chooses(conflicted: &str, resolved: &str) -> bool {
    let mut owed = HashMap::<_, usize>::new();
    for (part, line) in parts(conflicted) {
        *owed.entry(line.trim_end()).or_default() += usize::from(part == Part::Merged);
    }
    for line in resolved.lines() {
        let Some(count) = owed.get_mut(line.trim_end()) else { return false };
        *count = count.saturating_sub(1);
    }
    owed.values().all(|count| *count == 0)
}

/// Each line that looks like a marker, by number, with the line before it.
fn lookalikes(text: &str) -> impl Iterator<Item = (u32, (&str, &str))> {
    let pairs = iter::once("").chain(text.lines()).zip(text.lines());
    (1..).zip(pairs).filter(|(_, (_, line))| {
        let first_word = line.split(' ').next().unwrap_or_default();
        *line == "=======" || ["<<<<<<<", "|||||||", ">>>>>>>"].contains(&first_word)
    })
}

/// Each line of `conflicted`, with its ending.
fn parts(conflicted: &str) -> impl Iterator<Item = (Part, &str)> {
    conflicted.split_inclusive('\n').scan(Part::Merged, |inside, line| {
        let next = match (*inside, line.trim_end()) {
            (Part::Merged, text) if text.strip_prefix("<<<<<<< ") == Some(OUR_LABEL) => Part::Ours,
            (Part::Ours, "=======") => Part::Theirs,
            (Part::Theirs, text) if text.starts_with(">>>>>>> ") => Part::Merged,
            (part, _) => return Some((part, line)),
        };
        *inside = next;
        Some((Part::Marker, line))
    })
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;
    use crate::domain::testing::seeded;

    const CONFLICTED: &str = "top\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> 1234567\nend\n";

    #[test]
    fn any_one_marker_is_found_and_the_rule_under_a_heading_is_none() {
        let parents = ["License\n=======\nours\n".to_owned(), "theirs\n".to_owned()];
        let left = |text| first_left(text, &parents);
        assert_eq!(left("License\n=======\nours\ntheirs\n"), None);
        assert_eq!(left("License\n=======\nours\n=======\ntheirs\n"), Some(4));
        assert_eq!(left("ours\r\ntheirs\r\n>>>>>>>\r\n"), Some(3));
        assert_eq!(left(CONFLICTED), Some(2));
    }

    #[test]
    fn choosing_neither_writes_a_line_nor_drops_one_that_merged() {
        for (resolved, expected) in [
            ("top\nours\nend\n", true),
            ("top\ntheirs\nours\nend", true),
            ("top\nours and theirs\nend\n", false),
            ("top\nours\n", false),
        ] {
            assert_eq!(only_chooses(CONFLICTED, resolved), expected, "{resolved}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn taking_their_side_gives_their_file(
            stretches in vec(["([a-c =]{0,3}\n){0,3}"; 3], 1..4),
            ending in "\r?\n",
        ) {
            let (mut conflicted, mut target) = (String::new(), String::new());
            for [merged, ours, theirs] in &stretches {
                conflicted += &format!("{merged}<<<<<<< HEAD\n{ours}=======\n{theirs}>>>>>>> x\n");
                target += &format!("{merged}{theirs}");
            }
            let [conflicted, target] = [conflicted, target].map(|it| it.replace('\n', &ending));
            prop_assert!(first_left(&conflicted, &[]).is_some());
            prop_assert!(only_chooses(&conflicted, &target));
            prop_assert_eq!(taking_theirs(&conflicted), target);
        }
    }
}
