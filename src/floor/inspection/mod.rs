//! Reads the changed source by syntax tree: what sort of edits it has, which corners it cuts, and
//! which new names its tests rest on.

mod corners;
mod dropped_errors;
mod edits;
mod new_names;
mod removed_names;
mod special_cases;
#[cfg(test)]
mod tests;
mod versions;
mod wishes;

use anyhow::Result;

use self::{corners::Corners, edits::Edits, removed_names::RemovedNames, versions::Versions};
use super::test_edits::checks_by_test;
use crate::{
    domain::{
        change::{Change, Subject},
        evidence::{Evidence, inspection::Inspection},
    },
    git::Repo,
};

/// A pull request with more source files than this is not read. Reading a part of it would take
/// moved code for new.
const MAX_FILES: usize = 200;

/// `evidence` must hold the first runs, and say which files are source.
pub(super) fn inspect(repo: &Repo, change: &Change, evidence: &Evidence) -> Result<Inspection> {
    let (is_candidate, touched) = (change.subject == Subject::Candidate, &evidence.touched);
    if !is_candidate && touched.source.len() > MAX_FILES {
        return Ok(Inspection::default());
    }
    let (mut edits, mut corners) = (Edits::outside_source(touched), Corners::default());
    let mut removed = RemovedNames::default();
    // One file at a time, so that no more than two trees are in memory.
    for file in change.diff.files.iter().filter(|file| touched.source.contains(&file.path)) {
        let versions = Versions::read(repo, change, file)?;
        if is_candidate {
            edits.add(file, versions.as_ref());
        }
        if let Some(versions) = versions.filter(|it| it.is_own_product) {
            corners.add(&versions);
            removed.add(&versions);
        }
    }
    let mut inspection =
        Inspection { corners: corners.cut(repo, change, evidence)?, ..Inspection::default() };
    inspection.corners.extend(removed.still_used(repo, change)?);
    if is_candidate {
        new_names::record(&mut inspection, edits.gained_names(), repo, change, evidence)?;
        inspection.edits = edits.kinds();
        inspection.checks_by_test = checks_by_test(repo, change, evidence)?;
    }
    Ok(inspection)
}
