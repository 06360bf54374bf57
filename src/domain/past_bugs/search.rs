//! Searches a line of commits for the one at which a test began to fail.

/// What a regression test does at one commit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TestStatus {
    Passes,
    /// It fails as it does just before the fix.
    Fails,
    /// It did not run, or it fails for another reason.
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// The test fails at this commit, and passes at the one before it.
    At(usize),
    NeverPassed,
    /// Between a pass and the failures lie commits that show nothing.
    Obscured,
}

/// How far past a commit that shows nothing the search looks for one that shows something.
const LOOKS: [usize; 4] = [1, 2, 4, 16];

/// Commits are numbered backwards from 0, where the test fails, to `oldest`. `probe` may be asked
/// about a commit more than once.
pub fn origin<E>(
    oldest: usize,
    mut probe: impl FnMut(usize) -> Result<TestStatus, E>,
) -> Result<Origin, E> {
    let mut failing = 0;
    'search: loop {
        let Some(edge) = end_of_failures(failing, oldest, &mut probe)? else {
            return Ok(Origin::NeverPassed);
        };
        if probe(edge)? == TestStatus::Passes {
            return Ok(Origin::At(edge - 1));
        }
        for at in LOOKS.map(|distance| oldest.min(edge + distance)) {
            let suspects = match probe(at)? {
                TestStatus::Unknown => continue,
                TestStatus::Fails => at..at + 1,
                TestStatus::Passes => edge + 1..at,
            };
            for suspect in suspects {
                if probe(suspect)? == TestStatus::Fails {
                    failing = suspect;
                    continue 'search;
                }
            }
            return Ok(Origin::Obscured);
        }
        return Ok(Origin::NeverPassed);
    }
}

/// A commit past `failing` at which the test does not fail, though it fails at the next newer one.
fn end_of_failures<E>(
    mut failing: usize,
    oldest: usize,
    probe: &mut impl FnMut(usize) -> Result<TestStatus, E>,
) -> Result<Option<usize>, E> {
    let (mut other, mut stride) = (None, 1);
    loop {
        let at = match other {
            None if failing == oldest => return Ok(None),
            None => oldest.min(failing + stride),
            Some(other) if other == failing + 1 => return Ok(Some(other)),
            Some(other) => failing.midpoint(other),
        };
        match probe(at)? {
            TestStatus::Fails => (failing, stride) = (at, stride.saturating_mul(3)),
            _ => other = Some(at),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{collections::BTreeSet, convert::Infallible};

    use proptest::prelude::*;

    use super::*;
    use crate::domain::testing::seeded;

    /// `history` has the newest commit first. Also returns how many commits were tried.
    fn search(history: &str) -> (Origin, usize) {
        let mut tried = BTreeSet::new();
        let Ok(found) = origin(history.len() - 1, |at| {
            tried.insert(at);
            Ok::<_, Infallible>(match history.as_bytes()[at] {
                b'F' => TestStatus::Fails,
                b'p' => TestStatus::Passes,
                _ => TestStatus::Unknown,
            })
        });
        (found, tried.len())
    }

    #[test]
    fn only_a_failure_right_after_a_pass_is_an_origin() {
        for (history, expected) in [
            ("Fp", Origin::At(0)),
            ("FFFFFp???????????", Origin::At(4)),
            ("F??FFpp", Origin::At(4)),
            ("F???Fpp", Origin::At(4)),
            ("F", Origin::NeverPassed),
            ("FFFF", Origin::NeverPassed),
            ("FFF????", Origin::NeverPassed),
            ("FF?ppp", Origin::Obscured),
        ] {
            assert_eq!(search(history).0, expected, "{history}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_history_ends_and_no_origin_is_made_up(history in "F[Fp?]{0,60}") {
            if let Origin::At(at) = search(&history).0 {
                prop_assert_eq!(&history[at..at + 2], "Fp");
            }
        }

        #[test]
        fn a_plain_regression_takes_few_runs(failing in 1..2000_usize, passing in 1..50_usize) {
            let (found, tried) = search(&("F".repeat(failing) + &"p".repeat(passing)));
            prop_assert_eq!(found, Origin::At(failing - 1));
            prop_assert!(tried <= 20);
        }
    }
}
