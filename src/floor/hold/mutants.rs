//! Lists the mutants of the changed code that tests run, riskiest first.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use super::{calls::Calls, coverage::shown, plan::Plan, probed::Reached};
use crate::{
    domain::{
        critique::reading::is_risky,
        diff::Diff,
        evidence::hold::{Mutant, MutantFate, MutantKind},
        finding::{Finding, Severity},
        id::digest,
        text::{shortened, some_of},
    },
    languages::probes::{Function, Statement, Survey, Variant},
};

/// No budget would reach more mutants than this.
const MAX_MUTANTS: usize = 1_000;

/// A longer signature would leave no room to show what the mutant returns.
const MAX_HEADING: usize = 120;

/// What an earlier review of the same pull request leaves to be done.
#[derive(Clone, Copy)]
pub struct LastReview<'a> {
    /// What has changed since.
    pub diff: &'a Diff,
    pub open: &'a [Finding],
}

/// A mutant, and how to switch it on.
pub(super) struct Switchable {
    pub mutant: Mutant,
    pub variants: Vec<Variant>,
    /// This is the same in a later commit if the function is, wherever it has moved in its file, and
    /// so are its callers and the functions that it calls.
    pub fingerprint: String,
    /// Whether it is tried even when a review has no time for more mutants.
    pub is_always_tried: bool,
    /// The changed lines that it stands for.
    lines: Vec<u32>,
}

impl Switchable {
    fn new(mutant: Mutant, function: &Function, variants: Vec<Variant>, lines: Vec<u32>) -> Self {
        let Mutant { path, line, kind, before, .. } = &mutant;
        let place = format!("{kind:?} {}", line.saturating_sub(function.entry_line));
        let fingerprint = digest(&[path, &function.digest, &place, before]);
        Self { mutant, variants, fingerprint, is_always_tried: false, lines }
    }
}

/// The mutants, all untried, and a note on the functions that have no mutant as a whole.
pub(super) fn list(plan: &Plan, reached: &Reached) -> (Vec<Switchable>, Option<String>) {
    let (mut all, mut without) = (Vec::new(), Vec::new());
    let calls = Calls::among(plan.files.iter().flat_map(|(_, survey)| &survey.functions));
    for (path, survey) in &plan.files {
        let mut functions = BTreeMap::<_, Vec<_>>::new();
        for statement in survey.statements.iter().filter(|it| reached.contains_key(&it.site)) {
            functions.entry(statement.function).or_default().push(statement);
        }
        for (index, statements) in functions {
            let function = &survey.functions[index];
            let whole = whole(path, survey, function, &statements, reached);
            without.extend(whole.is_none().then(|| shown(&function.name)));
            let neighbours = calls.digest_around(function);
            for mutant in whole.into_iter().chain(finer(path, function, &statements, reached)) {
                let fingerprint = digest(&[&mutant.fingerprint, &neighbours]);
                all.push(Switchable { fingerprint, ..mutant });
            }
        }
    }
    all.sort_by_cached_key(|Switchable { mutant, lines, .. }| {
        (!mutant.is_whole_function(), !is_risky(&mutant.path), mutant.kind, Reverse(lines.len()))
    });
    all.truncate(MAX_MUTANTS);
    let note =
        || format!("The tests were not tried against a wrong result from {}.", some_of(&without));
    (all, (!without.is_empty()).then(note))
}

fn whole(
    path: &str,
    survey: &Survey,
    function: &Function,
    statements: &[&Statement],
    reached: &Reached,
) -> Option<Switchable> {
    let stub = function.stub.as_ref()?;
    let site = stub.variants.first()?.site;
    let variants = match stub.results.and_then(|results| reached.get(&results)) {
        Some(seen) => {
            seen.iter().take(2).map(|value| Variant { site, value: value.clone() }).collect()
        }
        None => stub.variants.clone(),
    };
    let [open, close] = survey.kinds.braces;
    let statement = format!("return {}", variants.first()?.value);
    let after = format!(
        "{} {open}{}{close}",
        shortened(&function.heading, MAX_HEADING),
        statement.trim_end()
    );
    let lines = Vec::from_iter(statements.iter().flat_map(|it| &it.lines).copied());
    let mutant = untried(path, function, MutantKind::Function, lines[0], [&function.text, &after]);
    Some(Switchable::new(mutant, function, variants, lines))
}

/// The most telling fault on each line.
fn finer(
    path: &str,
    function: &Function,
    statements: &[&Statement],
    reached: &Reached,
) -> Vec<Switchable> {
    let faults = statements.iter().flat_map(|statement| &statement.faults);
    let mut faults = Vec::from_iter(faults.filter(|fault| reached.contains_key(&fault.site)));
    faults.sort_by_key(|fault| (fault.line, fault.kind));
    faults.dedup_by_key(|fault| fault.line);
    let each = faults.into_iter().map(|fault| {
        let mutant = untried(path, function, fault.kind, fault.line, fault.edit.each_ref());
        let variants = vec![Variant { site: fault.site, value: String::new() }];
        Switchable::new(mutant, function, variants, vec![fault.line])
    });
    each.collect()
}

fn untried(
    path: &str,
    function: &Function,
    kind: MutantKind,
    line: u32,
    edit: [&String; 2],
) -> Mutant {
    let ([before, after], function) = (edit.map(|code| shown(code)), shown(&function.name));
    Mutant { path: path.to_owned(), line, function, kind, before, after, fate: MutantFate::Untried }
}

/// Keeps those fates of the `earlier` mutants that more tests cannot change. They were tried when
/// the tests had reached what `before` says.
pub(super) fn keep_fates(
    mutants: &mut [Switchable],
    earlier: &[Switchable],
    [before, now]: [&Reached; 2],
) {
    let earlier = BTreeMap::from_iter(earlier.iter().map(|it| (it.variants[0].site, &it.mutant)));
    for Switchable { mutant, variants, is_always_tried, .. } in mutants {
        let site = variants[0].site;
        let has_met_all = !mutant.is_whole_function()
            && before.get(&site) == now.get(&site)
            && now.get(&site).is_some_and(|names| !names.contains(""));
        let is_final = |old: &&&Mutant| match old.fate {
            MutantFate::Caught { .. } => true,
            MutantFate::Survived => has_met_all,
            _ => false,
        };
        // Work that was begun on a mutant is finished.
        *is_always_tried |= earlier.get(&site).is_some_and(|old| old.fate != MutantFate::Untried);
        if let Some(old) = earlier.get(&site).filter(is_final) {
            mutant.clone_from(old);
        }
    }
}

impl LastReview<'_> {
    /// Marks the mutants that need no second try. One that survived is tried again, since a new
    /// test may catch it. Code that no test ran has had none, nor has a change with a failing test.
    pub(super) fn set_aside(self, mutants: &mut [Switchable]) {
        let open = BTreeSet::from_iter(self.open.iter().map(|it| &it.id));
        // If it went untried, its finding would pass for mended.
        for Switchable { mutant, is_always_tried, .. } in mutants.iter_mut() {
            *is_always_tried = open.contains(&mutant.finding(Severity::Low).id);
        }
        if self.diff.is_empty() || self.open.iter().any(|it| it.blocks() && !it.can_be_dismissed())
        {
            return;
        }
        let added =
            self.diff.files.iter().flat_map(|file| file.added().map(|it| (&file.path, it.0)));
        let added = BTreeSet::from_iter(added);
        for Switchable { mutant, lines, is_always_tried, .. } in mutants {
            let is_new = lines.iter().any(|line| added.contains(&(&mutant.path, *line)));
            let was_unrun = self.open.iter().any(|finding| finding.may_be_about_unrun(mutant));
            if !is_new && !was_unrun && !*is_always_tried {
                mutant.fate = MutantFate::Reviewed;
            }
        }
    }
}
