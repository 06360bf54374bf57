//! Turns the probes that fired into the lines that tests run, and those that they do not.

use std::collections::BTreeSet;

use super::probed::Reached;
use crate::{
    domain::{credentials::scrub, evidence::hold::Unrun, text::shortened},
    languages::probes::Survey,
};

const MAX_CODE: usize = 240;

/// A line counts as run only if every changed statement on it ran.
pub(super) fn of(path: &str, survey: &Survey, reached: &Reached) -> (BTreeSet<u32>, Vec<Unrun>) {
    let source = Vec::from_iter(survey.source.lines());
    let (mut run, mut unrun) = (BTreeSet::new(), Vec::<Unrun>::new());
    // The function of the last stretch, while no statement since has run.
    let mut open = None;
    for statement in &survey.statements {
        let lines = statement.lines.iter().copied();
        if reached.contains_key(&statement.site) {
            run.extend(lines);
            open = None;
        } else if statement.is_excused {
            continue;
        } else if let Some(last) = unrun.last_mut().filter(|_| open == Some(statement.function)) {
            last.lines.extend(lines);
        } else {
            open = Some(statement.function);
            let first = source.get(statement.lines[0] as usize - 1);
            unrun.push(Unrun {
                path: path.to_owned(),
                function: shown(&survey.functions[statement.function].name),
                lines: lines.collect(),
                code: shown(first.unwrap_or(&"")),
            });
        }
    }
    for line in unrun.iter().flat_map(|stretch| &stretch.lines) {
        run.remove(line);
    }
    (run, unrun)
}

/// Whether no further test could change what has to be tested and is not, or which functions run.
pub(super) fn is_complete(survey: &Survey, reached: &Reached) -> bool {
    let (run, unrun): (Vec<_>, Vec<_>) =
        survey.statements.iter().partition(|statement| reached.contains_key(&statement.site));
    let running = BTreeSet::from_iter(run.iter().map(|statement| statement.function));
    unrun.iter().all(|statement| statement.is_excused && running.contains(&statement.function))
}

/// Source as a receipt holds it: short, and without credentials.
pub(super) fn shown(code: &str) -> String {
    shortened(&scrub(code.trim()), MAX_CODE)
}
