//! Dangerous code and debugging leftovers on added lines, found by ast-grep rules.

mod hits;
mod rules;

#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, hash_map::Entry},
    ops::RangeInclusive,
};

use anyhow::Result;
use ast_grep_language::SupportLang;

use super::{
    context::{Context, parse_base},
    findings::quote,
};
use crate::{
    domain::{
        change::Change,
        diff::{FileDiff, Hunk},
        finding::{Finding, Gap},
        needles::Needles,
    },
    languages::syntax::{Grammar, Tree},
};
use hits::{Hit, matches};
use rules::Rule;

/// Gathers matches file by file, and then drops those that the base already had.
pub struct Sast<'a> {
    context: &'a Context<'a>,
    change: &'a Change<'a>,
    /// The repository's rule files, as paths and texts; read when first needed.
    own_files: Option<Vec<(String, String)>>,
    /// The rules for each grammar, and all the words that they need.
    rules: HashMap<SupportLang, (Vec<Rule>, Needles)>,
    /// Every match that the diff shows, and whether it is on an added line.
    hits: Vec<(Hit, bool)>,
    gaps: BTreeSet<Gap>,
}

impl<'a> Sast<'a> {
    pub fn new(context: &'a Context, change: &'a Change) -> Self {
        Self {
            context,
            change,
            own_files: None,
            rules: HashMap::new(),
            hits: Vec::new(),
            gaps: BTreeSet::new(),
        }
    }

    pub fn scan(&mut self, file: &FileDiff, tree: &Tree) -> Result<()> {
        let added: BTreeMap<_, _> = file.added().collect();
        for mut hit in self.hits_in(&file.path, tree, &ranges(file, Hunk::new_range))? {
            let first_added = added.range(hit.lines.clone()).next();
            hit.finding.line = first_added.map(|(line, _)| *line);
            hit.finding.quote = first_added.and_then(|(_, text)| quote(text));
            self.hits.push((hit, first_added.is_some()));
        }
        Ok(())
    }

    /// The matches that the change introduced, and the rules that could not be used.
    pub fn finish(mut self) -> Result<(Vec<Finding>, Vec<Gap>)> {
        let mut hits = std::mem::take(&mut self.hits);
        let mut at_base =
            if hits.iter().any(|(_, added)| *added) { self.at_base()? } else { HashMap::new() };
        // Untouched matches are paired with the base first, so that a new copy is still new.
        hits.sort_by_key(|(_, added)| *added);
        hits.retain(|(hit, added)| {
            let twins = at_base.entry(hit.fingerprint.clone()).or_default();
            let is_new = *twins == 0;
            *twins = twins.saturating_sub(1);
            is_new && *added
        });
        Ok((
            hits.into_iter().map(|(hit, _)| hit.finding).collect(),
            self.gaps.into_iter().collect(),
        ))
    }

    /// How often each fingerprint occurs in what the diff shows of the base.
    fn at_base(&mut self) -> Result<HashMap<String, usize>> {
        let mut counts = HashMap::new();
        for file in self.change.diff.files.iter().filter(|file| !file.hunks.is_empty()) {
            let Some(tree) = parse_base(self.context.repo, self.change, file)? else { continue };
            let path = file.old_path().unwrap_or(&file.path);
            for hit in self.hits_in(path, &tree, &ranges(file, Hunk::old_range))? {
                *counts.entry(hit.fingerprint).or_default() += 1;
            }
        }
        Ok(counts)
    }

    fn hits_in(
        &mut self,
        path: &str,
        tree: &Tree,
        shown: &[RangeInclusive<u32>],
    ) -> Result<Vec<Hit>> {
        self.load(tree.grammar())?;
        let text = tree.text().to_ascii_lowercase();
        let (rules, words) = &self.rules[&tree.grammar().id];
        let (held, mut active) = (words.found_in(&text), Vec::new());
        for rule in rules.iter().filter(|rule| rule.concerns(path, |word| held.contains(word))) {
            match rule.compiled() {
                Ok(compiled) => active.push((rule.origin, compiled)),
                Err(cause) => {
                    _ = self.gaps.insert(unusable(&format!("rule `{}`", rule.id()), cause))
                }
            }
        }
        Ok(matches(&active, path, tree, shown))
    }

    fn load(&mut self, grammar: &Grammar) -> Result<()> {
        let Entry::Vacant(slot) = self.rules.entry(grammar.id) else { return Ok(()) };
        let own_files = match &mut self.own_files {
            Some(files) => files,
            unread => unread.insert(own_files(self.context)?),
        };
        let mut own = Vec::new();
        for (path, yaml) in own_files {
            match rules::load(yaml, grammar) {
                Ok(rules) => own.extend(rules),
                Err(error) => {
                    _ = self
                        .gaps
                        .insert(unusable(&format!("rules in `{path}`"), &error.to_string()))
                }
            }
        }
        let mut all = rules::built_in(grammar)?;
        all.retain(|built_in| own.iter().all(|rule| rule.id() != built_in.id()));
        all.extend(own);
        let words = Needles::new(all.iter().flat_map(Rule::needs));
        slot.insert((all, words));
        Ok(())
    }
}

fn own_files(context: &Context) -> Result<Vec<(String, String)>> {
    let folder = context.policy.sast.rules.trim_start_matches("./").trim_end_matches('/');
    let mut files = Vec::new();
    for path in context.repo.files_under(context.policy_commit, folder)? {
        if path.ends_with(".yml") || path.ends_with(".yaml") {
            files.extend(
                context.repo.read_text(context.policy_commit, &path)?.map(|yaml| (path, yaml)),
            );
        }
    }
    Ok(files)
}

fn unusable(what: &str, cause: &str) -> Gap {
    let cause = cause.lines().next().unwrap_or_default();
    Gap(format!("The SAST {what} could not be used ({cause}); correct it on the target branch"))
}

fn ranges(
    file: &FileDiff,
    side: impl Fn(&Hunk) -> RangeInclusive<u32>,
) -> Vec<RangeInclusive<u32>> {
    file.hunks.iter().map(side).collect()
}
