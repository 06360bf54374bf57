//! What the goals `fix comments`, `fix coverage` and `learn` add to a packet.

use std::fmt::Write;

use super::packet::{Note, PacketBuilder};
use crate::domain::{
    repair::comments::{Thread, threads_of},
    request::{Goal, Request},
};

/// Tells the coder how this goal differs from a plain request.
pub fn brief_coder(request: &Request, builder: &mut PacketBuilder) {
    if request.goal == Some(Goal::Comments) {
        builder.say(include_str!("../../skills/atlas/roles/fix-comments.md"));
    } else if request.goal == Some(Goal::Coverage) {
        builder.say(include_str!("../../skills/atlas/roles/fix-coverage.md"));
    } else if request.goal == Some(Goal::Learn) {
        builder.say(include_str!("../../skills/atlas/roles/learn.md"));
    }
}

pub fn write_threads(request: &Request, builder: &mut PacketBuilder) {
    let notes = Vec::from_iter((1..).zip(threads_of(request)).map(note));
    builder.notes("# The review threads that it is to act on", &notes);
}

/// The words come before the code, so that a cut takes the code first.
fn note((number, thread): (usize, &Thread)) -> Note {
    let said = thread.words.iter().map(|words| format!("{} wrote:\n{}\n\n", words.by, words.text));
    let mut text = String::from_iter(said);
    let Some(place) = &thread.place else {
        return Note::new(format!("thread {number}, a review that requests changes"), text);
    };
    if !place.code.is_empty() {
        let heading = match place.is_outdated {
            true => "The lines that it was written on, which have been changed or deleted since",
            false => "The lines that it is on",
        };
        let _ = write!(text, "{heading}:\n{}", place.code.join("\n"));
    }
    Note::new(format!("thread {number}, on {}", place.label()), text)
}
