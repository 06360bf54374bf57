//! Finds the calls whose error a function used to keep, and now throws away.

use std::collections::{BTreeMap, BTreeSet};

use super::versions::Versions;
use crate::{
    domain::words::words,
    languages::{
        idioms::{ErrorUse, field_text, function_in, source::Source},
        syntax::lines_of,
    },
};

/// The lines of calls, by what becomes of their error, the caller's name and the callee's.
type Calls = BTreeMap<(ErrorUse, String, String), Vec<u32>>;

/// Those of the `added` lines that have such a call.
pub fn lines(Versions { old, new, .. }: &Versions, added: &BTreeSet<u32>) -> Vec<u32> {
    let now = calls(new);
    let discarded = now.iter().filter(|((usage, ..), _)| *usage == ErrorUse::Discarded);
    let mut before = None;
    let mut found = Vec::new();
    for ((_, caller, callee), lines) in discarded {
        let kept = (ErrorUse::Kept, caller.clone(), callee.clone());
        if !now.contains_key(&kept) && before.get_or_insert_with(|| calls(old)).contains_key(&kept)
        {
            found.extend(lines.iter().filter(|line| added.contains(*line)));
        }
    }
    found
}

fn calls(source: &Source) -> Calls {
    let mut calls = Calls::new();
    source.walk(|node, around| {
        let Some(usage) = source.language.error_of_call(node, around) else { return };
        let Some(function) = node.field("function") else { return };
        // Type arguments wrap the name of what is called.
        let function = function.field("function").unwrap_or(function);
        let callee = words(&function.text()).last().unwrap_or_default().to_owned();
        let caller = function_in(around).map(|it| field_text(it, "name")).unwrap_or_default();
        calls.entry((usage, caller, callee)).or_default().push(*lines_of(&function).end());
    });
    calls
}
