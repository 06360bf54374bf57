//! What one file defines, binds and calls.

use std::{
    collections::HashMap,
    ops::{Range, RangeInclusive},
};

use super::reference::{Reference, Step};

/// The bytes from which a top-level name is seen.
pub(super) const WHOLE_FILE: Range<usize> = 0..usize::MAX;

/// Other files look names up here, so a binding with this range is seen by them alone.
pub const EXPORTED: Range<usize> = usize::MAX - 1..usize::MAX;

/// The name of what a module exports as a whole.
pub const DEFAULT: &str = "(default)";

/// The name of the members that hold what a type inherits from.
pub(super) const PARENT: &str = "(parent)";

#[derive(Default)]
pub struct Scopes {
    /// Outer definitions come before the ones inside them.
    pub definitions: Vec<Definition>,
    pub calls: Vec<Call>,
    pub(super) bindings: HashMap<String, Vec<Binding>>,
    /// Each of these brings in all the names of its value.
    pub(super) wildcards: Vec<Binding>,
    pub(super) members: HashMap<String, Vec<Member>>,
}

pub struct Definition {
    pub name: String,
    pub kind: DefinitionKind,
    pub lines: RangeInclusive<u32>,
    /// Where the block that holds it starts. Namesakes in one block are versions of one thing.
    pub(super) block: usize,
    /// The type that it is a member of.
    pub(super) owner: Option<Reference>,
    pub(super) returns: Option<Reference>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefinitionKind {
    Function,
    Type,
    /// A value that has members of its own, and cannot be called.
    Object,
}

pub struct Call {
    /// From the line that names what is called, to the end of the arguments.
    pub lines: RangeInclusive<u32>,
    pub(super) target: Reference,
}

/// A name's meaning in some bytes of the file. One without a value still hides outer meanings.
pub(super) struct Binding {
    pub visible: Range<usize>,
    pub value: Option<Reference>,
}

/// A method or a field.
pub(super) struct Member {
    pub owner: Reference,
    pub value: Option<Reference>,
    /// The index of its definition, unless it is a field.
    pub definition: Option<usize>,
}

impl Scopes {
    /// The indexes of the definitions that hold `line`, the innermost first.
    pub fn around(&self, line: u32) -> impl Iterator<Item = usize> {
        let started = self.definitions.partition_point(|it| *it.lines.start() <= line);
        (0..started).rev().filter(move |&index| self.definitions[index].lines.contains(&line))
    }

    /// Whether any of the file's types has a method or a field called `name`.
    pub fn has_member(&self, name: &str) -> bool {
        self.members.contains_key(name)
    }

    /// Whether other files may import something from this one under any name that they like.
    pub fn has_default_export(&self) -> bool {
        self.bindings.contains_key(DEFAULT)
    }

    /// Whether `name` may stand for something that is defined under another name.
    pub fn may_be_alias(&self, name: &str) -> bool {
        let mut values = self.bindings.get(name).into_iter().flatten().flat_map(|it| &it.value);
        values.any(|value| {
            value.last_name() != Some(name)
                && value.steps.iter().all(|step| matches!(step, Step::Member(_) | Step::Parents))
        })
    }

    /// The innermost bindings of `name` at the byte `at`, the last first.
    pub(super) fn bindings_at(&self, name: &str, at: usize) -> Vec<&Binding> {
        let all = self.bindings.get(name).into_iter().flatten().rev();
        let mut seen = Vec::from_iter(all.filter(|it| it.visible.contains(&at)));
        let innermost = seen.iter().map(|it| it.visible.start).max();
        seen.retain(|it| Some(it.visible.start) == innermost);
        seen
    }
}

impl Call {
    pub fn name(&self) -> &str {
        self.target.last_name().unwrap_or_default()
    }
}
