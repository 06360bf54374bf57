//! The one way for untrusted text to reach a model.

use std::{
    borrow::Cow,
    hash::{BuildHasher, RandomState},
};

use crate::domain::credentials::{self, REDACTED, scrub};

/// Marks text as data by putting it between delimiter lines that the text cannot guess or contain.
#[derive(Debug)]
pub struct Fence {
    tag: String,
}

/// Untrusted text, scrubbed of credentials and marked as data. Only a [`Fence`] makes one.
#[derive(Debug)]
pub struct Fenced(String);

impl Fence {
    /// Makes a fence with a new tag. The randomness comes from the keys that the system gives hash
    /// maps.
    pub fn random() -> Self {
        Self { tag: format!("{:016x}", RandomState::new().hash_one(())) }
    }

    pub(super) fn tag(&self) -> &str {
        &self.tag
    }

    /// Fences at most `limit` bytes of `text`. The label may be untrusted too.
    pub(super) fn wrap(&self, label: &str, text: &str, limit: usize) -> Fenced {
        let tag = &self.tag;
        // The coder has seen the tag, and could leave it in a file for a critic to read.
        let label = safe_line(label).replace(tag, "[tag]");
        let text = clip(&scrub(text), limit).replace(tag, "[tag]");
        Fenced(format!("<<<{tag} {label}\n{}\n{tag}>>>\n", text.trim_end_matches('\n')))
    }

    /// Removes any fenced data that `answer` repeats, so that it is not mistaken for the agent's
    /// own words.
    pub(super) fn strip(&self, answer: &str) -> String {
        let (opening, closing) = (format!("<<<{} ", self.tag), format!("\n{}>>>", self.tag));
        let mut parts = answer.split(&opening);
        let before = parts.next();
        let after_each = parts.map(|part| part.split_once(&closing).map_or(part, |(_, rest)| rest));
        before.into_iter().chain(after_each).collect()
    }
}

impl Fenced {
    pub(super) fn as_str(&self) -> &str {
        &self.0
    }
}

/// At most `limit` bytes of `text`, and a note if there was more.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let (kept, cut) = text.split_at(text.floor_char_boundary(limit));
    format!("{kept} [{} more bytes]", cut.len()).into()
}

/// Removes the credentials from a command's output, and its middle if it has over `limit` bytes. A
/// compiler's first error is near the start, and a test runner's summary is at the end.
pub fn both_ends(output: &str, limit: usize) -> String {
    // Scrubbing sees this far past a cut, so that it knows a credential which the cut would split.
    const MARGIN: usize = 32_000;
    let ends = |text: &str, first: usize, last: usize| {
        let head = text.floor_char_boundary(first);
        (head, text.ceil_char_boundary(text.len().saturating_sub(last)).max(head))
    };
    let (first, last) = (limit / 4, limit - limit / 4);
    let (head, tail) = ends(output, first + MARGIN, last + MARGIN);
    let (text, unseen) = (scrub(&[&output[..head], &output[tail..]].concat()), tail - head);
    match ends(&text, first, last) {
        (head, tail) if head == tail && unseen == 0 => text,
        (head, tail) => {
            let left_out = tail - head + unseen;
            format!("{}\n[{left_out} bytes left out]\n{}", &text[..head], &text[tail..])
        }
    }
}

/// Blanks credentials and keeps every line in its place. This must come before lines are numbered
/// or cut, after which a private key can no longer be recognised.
pub fn scrub_in_place(text: &str) -> String {
    let mut scrubbed = String::with_capacity(text.len());
    let mut copied = 0;
    for credential in credentials::find(text) {
        let (start, end) = (credential.range.start.max(copied), credential.range.end.max(copied));
        scrubbed.extend([&text[copied..start], REDACTED]);
        scrubbed.extend(text[start..end].matches('\n'));
        copied = end;
    }
    scrubbed + &text[copied..]
}

/// Removes one of our own secrets, whatever its format. A short one is left alone, since it is a
/// placeholder such as `ollama`.
pub fn hide(text: &str, secret: &str) -> String {
    if secret.len() < 12 { text.to_owned() } else { text.replace(secret, REDACTED) }
}

/// Turns untrusted text into one short line without credentials, for a label, a log or a fault.
pub fn safe_line(text: &str) -> String {
    let text = scrub(text);
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    clip(&words.join(" "), 300).into_owned()
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;
    use crate::domain::testing::seeded;

    const TAG: &str = "0123456789abcdef";

    fn hostile() -> impl Strategy<Value = String> {
        let piece = "0123456789abcdef|01234567|89abcdef|<<<|>>>|\n| |é|\\PC{0,3}";
        vec(piece, 0..20).prop_map(|pieces| pieces.concat())
    }

    #[test]
    fn each_fence_has_its_own_tag() {
        assert_ne!(Fence::random().tag, Fence::random().tag);
    }

    #[test]
    fn a_cut_leaves_no_part_of_a_credential() {
        let token = format!("ghp_{}", "aB3dE5gH7jK9".repeat(3));
        let fenced = Fence::random().wrap(&token, &token, 20);
        assert!(!fenced.as_str().contains("aB3dE5"), "{fenced:?}");
    }

    #[test]
    fn long_output_keeps_its_ends_and_no_part_of_a_credential() {
        assert_eq!(both_ends("short", 40), "short");
        let token = format!("ghp_{}", "aB3dE5gH7jK9".repeat(3));
        let kept = both_ends(&format!("first {token} {} {token} last", "é".repeat(99_000)), 80);
        assert!(
            kept.starts_with("first [redacted]") && kept.ends_with("[redacted] last"),
            "{kept}"
        );
        assert!(kept.len() < 120 && kept.contains("[1979"), "{kept}");
    }

    #[test]
    fn blanking_a_private_key_moves_no_line() {
        let (label, body) = ("PRIVATE KEY", "abcdefghijklmnop".repeat(4));
        let text = format!("a\n-----BEGIN {label}-----\n{body}\n-----END {label}-----\nb");
        assert_eq!(scrub_in_place(&text), "a\n[redacted]\n\n\nb");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn text_that_knows_the_tag_still_cannot_close_the_fence(
            label in hostile(), text in hostile(), limit in 0..200usize
        ) {
            let fence = Fence { tag: TAG.to_owned() };
            let Fenced(fenced) = fence.wrap(&label, &text, limit);
            prop_assert_eq!(fenced.matches(TAG).count(), 2);
            prop_assert_eq!(fence.strip(&format!("a{fenced}b{fenced}c")), "a\nb\nc");
        }
    }
}
