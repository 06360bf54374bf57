//! Finds, by their names, which of the changed functions may call each other.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    domain::{id::digest, words::words},
    languages::probes::Function,
};

/// For each name, one digest of the functions that have it, and one of those that use it.
pub(super) struct Calls<'a> {
    named: BTreeMap<&'a str, String>,
    using: BTreeMap<&'a str, String>,
}

impl<'a> Calls<'a> {
    pub fn among(functions: impl Iterator<Item = &'a Function>) -> Self {
        let [mut named, mut using] = <[BTreeMap<&str, Vec<&str>>; 2]>::default();
        for function in functions {
            named.entry(name(function)).or_default().push(&function.digest);
            for word in used_by(function) {
                using.entry(word).or_default().push(&function.digest);
            }
        }
        using.retain(|word, _| named.contains_key(word));
        let [named, using] = [named, using]
            .map(|map| map.into_iter().map(|(name, digests)| (name, digest(&digests))).collect());
        Self { named, using }
    }

    /// A digest that changes with any caller of `function`, and with any function that it calls.
    pub fn digest_around(&self, function: &Function) -> String {
        let called = used_by(function).into_iter().filter_map(|word| self.named.get(word));
        digest(&Vec::from_iter(called.chain(self.using.get(name(function))).map(String::as_str)))
    }
}

fn name(function: &Function) -> &str {
    words(&function.name).last().unwrap_or_default()
}

fn used_by(function: &Function) -> BTreeSet<&str> {
    words(&function.text).collect()
}
