//! What one sweep leaves for the next, and for `fix`.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::tally::Tally;
use crate::domain::{
    conversation::marker::Marker,
    finding::{self, Dismissal, Finding},
    id::{FindingId, Sha},
};

/// The version of a stored [`SweepState`].
pub const FORMAT: u32 = 1;

/// Only the latest of these are kept.
const MAX_RESULTS: usize = 100;
const MAX_DISMISSALS: usize = 500;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SweepState {
    format: u32,
    /// The version of each file that was last read.
    pub read: BTreeMap<String, Sha>,
    pub open: Vec<Finding>,
    pub dismissed: Vec<Dismissal>,
    /// The last result in each place, oldest first.
    results: Vec<LastResult>,
    /// The issue that a workflow keeps up to date.
    pub issue: Option<u64>,
}

/// Where a sweep shows its result.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    Terminal,
    Issue(u64),
    /// The issue that a workflow keeps up to date, which may not exist yet.
    Workflow,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LastResult {
    place: Place,
    pub at: Timestamp,
    findings: Vec<FindingId>,
}

/// Marks the description of the issue that a workflow keeps up to date.
#[derive(Debug, Serialize, Deserialize)]
pub struct SweepMarker {}

impl Marker for SweepMarker {
    const KIND: &str = "sweep";
}

impl Default for SweepState {
    fn default() -> Self {
        let (read, open, dismissed, results) = Default::default();
        Self { format: FORMAT, read, open, dismissed, results, issue: None }
    }
}

impl SweepState {
    /// Adds what a sweep has done so far. It can be added again later, and it leaves alone what
    /// others have stored about other files meanwhile.
    pub fn absorb(&mut self, tally: &Tally, place: Place, at: Timestamp) {
        self.read.retain(|path, _| !tally.unread.contains_key(path));
        self.read.extend(tally.report.read.iter().map(|it| (it.path.clone(), it.blob.clone())));

        // A dismissed finding is reported anew only once its code has changed.
        self.dismissed.retain(|it| !tally.report.new.contains(&it.finding.id));
        let settled = || tally.open.iter().chain(tally.fixed.iter().map(|it| &it.finding));
        self.open.retain(|stored| settled().all(|finding| finding.id != stored.id));
        let is_open = |it: &&Finding| self.dismissed.iter().all(|other| other.finding.id != it.id);
        self.open.extend(tally.open.iter().filter(is_open).cloned());
        finding::sort(&mut self.open);

        let findings = tally.open.iter().map(|finding| finding.id.clone()).collect();
        self.results.retain(|result| result.place != place);
        self.results.push(LastResult { place, at, findings });
        self.results.drain(..self.results.len().saturating_sub(MAX_RESULTS));
    }

    pub fn dismiss(&mut self, dismissal: Dismissal) {
        self.open.retain(|finding| finding.id != dismissal.finding.id);
        self.dismissed.retain(|earlier| earlier.finding.id != dismissal.finding.id);
        self.dismissed.push(dismissal);
        self.dismissed.drain(..self.dismissed.len().saturating_sub(MAX_DISMISSALS));
    }

    pub fn finding(&self, id: &FindingId) -> Option<&Finding> {
        self.open.iter().find(|finding| finding.id == *id)
    }

    /// The last result that was shown in `place`, if any was.
    pub fn last_in(&self, place: Place) -> Option<&LastResult> {
        let is_the_workflows = self.issue.map(Place::Issue) == Some(place);
        let is_here = |it: Place| it == place || it == Place::Workflow && is_the_workflows;
        self.results.iter().rfind(|result| is_here(result.place))
    }

    /// The open findings that a command in `place` means: the one that it names, or else those that
    /// were shown there. Returns `None` if the command is not about a sweep.
    pub fn meant(&self, place: Place, id: Option<&FindingId>) -> Option<Vec<Finding>> {
        if let Some(finding) = id.and_then(|id| self.finding(id)) {
            return Some(vec![finding.clone()]);
        }
        let shown = &self.last_in(place)?.findings;
        let open = self.open.iter().filter(|it| id.is_none() && shown.contains(&it.id));
        Some(open.cloned().collect())
    }
}
