//! Decides whose words in a thread are instructions.

use jiff::Timestamp;

use super::review::{Place, Thread, Words};
use crate::domain::{
    conversation::{address::Names, command::Command, own_words::own_words, repair::Repair},
    text::shortened,
};

const MAX_COMMENT_CHARS: usize = 8_000;

/// One comment of a thread, or the body of a review.
#[derive(Debug, Clone)]
pub struct Comment {
    pub id: u64,
    pub by: String,
    pub author_kind: AuthorKind,
    pub body: String,
    pub written: Option<Timestamp>,
    /// When it was last edited, if it ever was.
    pub edited: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AuthorKind {
    /// A person with write permission wrote it, and nobody without has edited it.
    Writer,
    /// A stranger or a bot.
    Other,
    Ours,
}

/// Why a thread gives no instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LeftOut {
    /// It is one of our findings, or says nothing to anyone but us.
    NoRequest,
    Unadopted,
    /// Its first comment was edited after a writer adopted it.
    Edited,
}

/// Why `fix comments` has nothing to do.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NoThreads {
    /// The command was given in a thread, which was left out.
    This(LeftOut),
    /// Other threads may be open: those of strangers and bots, and those that we have answered.
    Open { unadopted: usize, answered: usize },
}

/// The thread that `comments` make, with only the words that count.
///
/// Those are the words of writers. A writer who adopts a thread also vouches for what its starter
/// had written by then.
pub fn choose(
    comments: &[Comment],
    place: Option<Place>,
    names: &Names,
) -> Result<Thread, LeftOut> {
    let first = comments
        .first()
        .filter(|it| it.author_kind != AuthorKind::Ours)
        .ok_or(LeftOut::NoRequest)?;
    let adoption = comments.iter().rposition(|it| it.adopts(names));
    let is_vouched_for = |index: usize, comment: &Comment| {
        first.author_kind == AuthorKind::Other
            && (comment.author_kind, &comment.by) == (AuthorKind::Other, &first.by)
            && adoption.is_some_and(|at| index < at && comment.was_seen_by(&comments[at]))
    };
    if first.author_kind == AuthorKind::Other && !is_vouched_for(0, first) {
        return Err(if adoption.is_some() { LeftOut::Edited } else { LeftOut::Unadopted });
    }
    let (mut words, mut latest) = (Vec::new(), first.id);
    for (index, comment) in comments.iter().enumerate() {
        if comment.author_kind != AuthorKind::Writer && !is_vouched_for(index, comment) {
            continue;
        }
        let text = shortened(&own_words(&comment.body, names), MAX_COMMENT_CHARS);
        if !text.is_empty() || adoption == Some(index) {
            latest = comment.id;
        }
        words.extend((!text.is_empty()).then(|| Words { by: comment.by.clone(), text }));
    }
    if words.is_empty() {
        return Err(LeftOut::NoRequest);
    }
    Ok(Thread { id: first.id, latest, place, words })
}

impl Comment {
    /// Whether a writer says `fix`, to us or as the whole comment.
    fn adopts(&self, names: &Names) -> bool {
        let is_fix = |body: &str| {
            let command = Command::find(body, names);
            matches!(command, Some(Command::Fix(None) | Command::Repair(Repair::Comments)))
        };
        let alone = self.body.trim();
        let is_bare_order = !alone.contains(['\n', '?']);
        self.author_kind == AuthorKind::Writer
            && (is_fix(alone) || is_bare_order && is_fix(&format!("/{} {alone}", names.primary())))
    }

    /// Times are whole seconds, so an edit in the second of the `later` comment may have followed it.
    fn was_seen_by(&self, later: &Self) -> bool {
        self.edited.is_none_or(|edited| later.written.is_some_and(|written| edited < written))
    }
}
