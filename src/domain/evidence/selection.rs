//! The part of a suite that an experiment runs.

use std::collections::BTreeSet;

use super::{Results, results::home};
use crate::domain::suite::{SuiteRun, TestId, TestResult};

/// Splits the tests of an earlier run into those that must run and those that need not.
///
/// A runner skips only tests that are left out, and may skip fewer or none. A test that the earlier
/// run did not report is in neither list, so it runs unless its file is skipped.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Selection {
    pub wanted: Vec<TestResult>,
    pub left_out: Vec<TestResult>,
    /// The files of tests that a runner need not even load.
    pub skipped_files: BTreeSet<String>,
}

impl Selection {
    pub fn of(earlier: &Results<'_>, is_wanted: impl Fn(&TestResult) -> bool) -> Self {
        let (wanted, left_out) = earlier.all().cloned().partition(is_wanted);
        Self { wanted, left_out, skipped_files: BTreeSet::new() }
    }

    /// Skips whole files, which takes no earlier run.
    pub fn skipping(skipped_files: BTreeSet<String>) -> Self {
        Self { skipped_files, ..Self::default() }
    }

    /// Also skips each file whose tests are all left out. Loading a file can register things that
    /// other tests need, so a failure under this selection must be checked by another run.
    pub fn skipping_unwanted_files(self) -> Self {
        let wanted = self.wanted.iter().flat_map(|test| [home(test), test.id.container()]);
        let wanted = BTreeSet::from_iter(wanted);
        let files = self.left_out.iter().filter_map(|test| test.file.as_deref());
        let unwanted = &BTreeSet::from_iter(files) - &wanted;
        Self { skipped_files: unwanted.into_iter().map(str::to_owned).collect(), ..self }
    }

    pub fn wanted_ids(&self) -> BTreeSet<TestId> {
        self.wanted.iter().map(|test| test.id.clone()).collect()
    }

    /// Whether `suites`, which ran under this selection, may lack some tests. A runner that cannot
    /// skip has run the whole suite, and its results count as such. Where two commands report one
    /// test, the one that skipped nothing may hide what the other skipped.
    pub fn may_have_narrowed(&self, suites: &[SuiteRun]) -> bool {
        let reports = |test: &TestResult| suites.iter().filter_map(|it| it.get(&test.id)).count();
        self.left_out.iter().any(|test| reports(test) == 0)
            || self.wanted.iter().any(|test| reports(test) > 1)
    }

    /// The names that a runner may skip, which are those that no wanted test shares. `name` gives
    /// the unit that the runner can skip, such as a test's function or its file.
    pub fn skippable<'a, N: Ord>(
        &'a self,
        name: impl Fn(&'a TestResult) -> Option<N>,
    ) -> BTreeSet<N> {
        let wanted: BTreeSet<_> = self.wanted.iter().filter_map(&name).collect();
        self.left_out.iter().filter_map(&name).filter(|name| !wanted.contains(name)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::evidence::samples::run;

    #[test]
    fn a_function_is_skipped_only_if_none_of_its_cases_is_wanted() {
        let earlier = run("a[1] a[2]:fail b[1] b[2]");
        let selection = Selection::of(&Results::of(&earlier), |test| test.outcome.is_failure());
        assert_eq!(selection.skippable(|test| Some(test.id.bare())), ["test_b"].into());
    }

    #[test]
    fn a_file_is_skipped_only_if_no_wanted_test_is_in_it_or_built_from_it() {
        let test = |container: &str, file: &str| TestResult {
            file: Some(file.to_owned()),
            ..TestResult::new(
                TestId::new(container, "t"),
                crate::domain::suite::TestOutcome::Passed,
            )
        };
        let selection = Selection {
            wanted: vec![test("a.py", "a.py"), test("it.rs", "it/part.rs")],
            left_out: vec![test("a.py", "a.py"), test("b.py", "b.py"), test("it.rs", "it.rs")],
            ..Selection::default()
        };
        assert_eq!(Vec::from_iter(selection.skipping_unwanted_files().skipped_files), ["b.py"]);
    }

    #[test]
    fn a_run_is_whole_only_if_no_command_can_have_skipped_a_test() {
        let earlier = run("a:fail b");
        let selection = Selection::of(&Results::of(&earlier), |test| test.outcome.is_failure());
        let narrowed = |commands: &[&str]| {
            let suites = commands.iter().flat_map(|tests| run(tests).unwrap().suites);
            selection.may_have_narrowed(&Vec::from_iter(suites))
        };
        assert!(!narrowed(&["a b"]));
        assert!(!narrowed(&["a", "b"]));
        assert!(narrowed(&["a"]));
        assert!(narrowed(&["a", "a b"]));
    }
}
