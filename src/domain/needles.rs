//! Looks for many strings in one pass over a text.

use std::{collections::BTreeSet, ops::Range};

use aho_corasick::AhoCorasick;

use super::words::is_in_name;

/// The strings to look for.
pub struct Needles(AhoCorasick);

impl Needles {
    pub fn new<'a>(needles: impl IntoIterator<Item = &'a str>) -> Self {
        Self(AhoCorasick::new(needles).expect("the strings hold less than 2 GiB"))
    }

    /// Those that `text` holds anywhere.
    pub fn found_in<'t>(&self, text: &'t str) -> BTreeSet<&'t str> {
        self.found_where(text, |_| true)
    }

    /// Those that `text` holds as whole words.
    pub fn words_in<'t>(&self, text: &'t str) -> BTreeSet<&'t str> {
        self.found_where(text, |at| {
            !text[..at.start].ends_with(is_in_name) && !text[at.end..].starts_with(is_in_name)
        })
    }

    fn found_where<'t>(
        &self,
        text: &'t str,
        counts: impl Fn(Range<usize>) -> bool,
    ) -> BTreeSet<&'t str> {
        let mut found = BTreeSet::new();
        for hit in self.0.find_overlapping_iter(text) {
            // An empty string is also found inside a character.
            found.extend(text.get(hit.range()).filter(|_| counts(hit.range())));
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;

    proptest! {
        #![proptest_config(crate::domain::testing::seeded())]

        #[test]
        fn one_pass_finds_what_a_search_for_each_would(
            strings in vec("[aé_]{0,3}", 0..6),
            text in "[aé_ .]{0,16}",
        ) {
            let strings = BTreeSet::from_iter(strings.iter().map(String::as_str));
            let needles = Needles::new(strings.iter().copied());
            let held = strings.iter().copied().filter(|it| text.contains(it));
            prop_assert_eq!(needles.found_in(&text), BTreeSet::from_iter(held));
            let words = BTreeSet::from_iter(text.split([' ', '.']));
            prop_assert_eq!(needles.words_in(&text), &strings & &words);
        }
    }
}
