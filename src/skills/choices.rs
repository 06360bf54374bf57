//! Records which of a repository's own skills a run chose, and which it passed over.

use std::{
    collections::BTreeMap,
    sync::{Mutex, PoisonError},
};

use super::{Library, Provenance, Skill, select::ABOUT_US};
use crate::domain::policy;

#[derive(Default)]
pub(super) struct Choices(Mutex<BTreeMap<String, bool>>);

impl Choices {
    /// A skill that is not meant to be chosen has not been passed over.
    pub fn note<'a>(
        &self,
        library: &'a Library,
        chosen: impl Iterator<Item = &'a Skill>,
        overrides: &policy::Skills,
    ) {
        let eligible = library.skills().filter(|skill| {
            !ABOUT_US.contains(&skill.name())
                && !overrides.exclude.contains(&skill.header.name)
                && overrides.boost.get(skill.name()) != Some(&0.0)
        });
        let mut choices = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for (skill, is_chosen) in eligible.map(|it| (it, false)).chain(chosen.map(|it| (it, true)))
        {
            if let Provenance::Repository { path } = &skill.origin {
                *choices.entry(path.clone()).or_default() |= is_chosen;
            }
        }
    }

    pub fn all(&self) -> BTreeMap<String, bool> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
