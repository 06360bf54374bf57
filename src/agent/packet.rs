//! The text of one task. Our own words are constants, and everything else is fenced.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{TaskContext, fence::Fenced, prompt};
use crate::domain::role::Role;

/// A task's prompt. The parts that many tasks share come first, since providers cache prefixes.
pub struct Packet {
    pub role: Role,
    pub system: String,
    pub shared: String,
    pub own: String,
}

/// The whole packet as one text, for an outside agent.
impl fmt::Display for Packet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.system, self.shared, self.own)
    }
}

/// A piece of text, and what it is or where it comes from: `AGENTS.md`, `issue #12`, `api.py:40`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub label: String,
    pub text: String,
}

impl Note {
    pub fn new(label: impl Into<String>, text: impl Into<String>) -> Self {
        Self { label: label.into(), text: text.into() }
    }
}

/// Builds a packet. It accepts only text that is either static or fenced.
pub struct PacketBuilder<'a> {
    role: Role,
    context: TaskContext<'a>,
    /// The most bytes in one section, unless it is added with [`Self::whole`].
    section_bytes: usize,
    text: String,
    shared_bytes: usize,
}

impl<'a> PacketBuilder<'a> {
    pub fn new(role: Role, context: &TaskContext<'a>, section_bytes: usize) -> Self {
        Self { role, context: *context, section_bytes, text: String::new(), shared_bytes: 0 }
    }

    pub fn say(&mut self, words: &'static str) {
        self.text.extend(["\n", words.trim_end(), "\n"]);
    }

    /// Adds `text` under our `heading`, unless it is blank.
    pub fn section(&mut self, heading: &'static str, text: &str) {
        self.cut_section(heading, text, self.section_bytes);
    }

    /// Adds text that must not be cut. The caller has made sure that it fits.
    pub fn whole(&mut self, heading: &'static str, text: &str) {
        self.cut_section(heading, text, usize::MAX);
    }

    /// Adds notes that share the space of one section. Long notes get the space that short ones
    /// leave.
    pub fn notes(&mut self, heading: &'static str, notes: &[Note]) {
        if notes.is_empty() {
            return;
        }
        self.say(heading);
        let limit = fair_share(notes.iter().map(|note| note.text.len()), self.section_bytes);
        for note in notes {
            self.push(self.context.fence.wrap(&note.label, &note.text, limit));
        }
    }

    /// Ends the part that other roles' packets have too, and names the role.
    pub fn name_role(&mut self) {
        self.section(
            "# Write your prose in this language; keys, severities and code stay as they are",
            self.context.language.unwrap_or_default(),
        );
        self.shared_bytes = self.text.len();
        self.text.extend(["\n# Your role: ", self.role.name(), "\n"]);
    }

    /// Says how the role may learn more, and ends the packet.
    pub fn finish(mut self) -> Packet {
        if let Some(sides) = self.context.both_sides {
            self.say(prompt::running(self.role));
            if self.role.runs_both_sides() {
                self.section(
                    "# How the project's tests are run",
                    &sides.test_commands().join("\n"),
                );
            }
        }
        if self.context.late_checks.is_some() {
            self.say(prompt::TESTS_RUNNING);
        }
        let own = self.text.split_off(self.shared_bytes);
        let system = prompt::system(self.role, self.context.fence);
        Packet { role: self.role, system, shared: self.text, own }
    }

    /// The sections alone, for adding to a conversation.
    pub fn into_text(self) -> String {
        self.text
    }

    fn cut_section(&mut self, heading: &'static str, text: &str, limit: usize) {
        if !text.trim().is_empty() {
            self.say(heading);
            self.push(self.context.fence.wrap("data", text, limit));
        }
    }

    fn push(&mut self, fenced: Fenced) {
        self.text.push_str(fenced.as_str());
    }
}

/// The largest size to which each of several texts can be cut for all to fit in `room`.
fn fair_share(sizes: impl Iterator<Item = usize>, mut room: usize) -> usize {
    let mut sizes: Vec<_> = sizes.collect();
    sizes.sort_unstable();
    for (done, &size) in sizes.iter().enumerate() {
        let share = room / (sizes.len() - done);
        if size > share {
            return share;
        }
        room -= size;
    }
    usize::MAX
}

#[cfg(test)]
mod tests {
    use super::fair_share;

    #[test]
    fn only_the_longest_notes_are_cut() {
        assert_eq!(fair_share([500, 10, 90].into_iter(), 300), 200);
        assert_eq!(fair_share([500, 10, 400].into_iter(), 300), 145);
        assert_eq!(fair_share([100, 200].into_iter(), 300), usize::MAX);
    }
}
