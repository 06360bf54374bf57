//! The rules of a sweep.

use std::{collections::HashSet, time::Duration};

use jiff::Timestamp;
use proptest::{collection::vec, prelude::*};

use super::{
    asked::Asked,
    proof::{Shown, blames_the_code, own_path, settle},
    risk::{DueFile, rank},
    state::{Place, SweepState},
    tally::{Tally, Wave},
    waves::WavePlanner,
};
use crate::domain::{
    audit::contradictions,
    conversation::{address::Names, command::Command},
    evidence::{
        hold::{Hold, Unrun},
        trial::Attempt,
    },
    finding::{Closed, Dismissal, Finding, Lens, Severity, Source},
    policy::Limits,
    receipt::{Confinement, Receipt, RunKind},
    reproduction::{Observed, Reproducer, Trial, TrialOutcome},
    spend::Spend,
    testing::{receipt, seeded, sha, soup},
};

const HOUR: Duration = Duration::from_hours(1);

fn due(path: &str, bytes: usize) -> DueFile {
    let (was_read, is_showcase, risk) = Default::default();
    DueFile { path: path.into(), blob: sha('a'), bytes, was_read, is_showcase, risk }
}

fn tried(name: &str, first: Observed, second: Option<Observed>) -> Finding {
    let (head, base) = (first.to_string(), second.map(|it| it.to_string()));
    Finding {
        source: Source::Critic,
        reproducer: Some(Reproducer::default()),
        trial: Some(Trial { outcome: TrialOutcome::Inconclusive, head, base }),
        ..Finding::floor("correctness", Lens::Correctness, Severity::High, name)
    }
}

fn bug(name: &str) -> Finding {
    let mut finding = tried(name, Observed::Fails("no"), Some(Observed::Fails("no")));
    settle(&mut finding, true);
    Finding { upheld: Some("The docstring says so.".into()), ..finding }
}

/// A sweep of `a` and `b` that has read `a`, and found a bug.
fn half_done() -> Tally {
    let unread = [("a".into(), None), ("b".into(), None)].into();
    let mut tally = Tally { unread, ..Tally::default() };
    tally.report.files = 2;
    tally.add(vec![due("a", 1)], Wave { upheld: vec![bug("one")], ..Wave::default() });
    tally
}

fn asked(comment: &str) -> String {
    let files = ["src/a.x", "lib/b c.x", "code/c.x", "sessions/d.x"].map(str::to_owned);
    match Command::find(&format!("/atlasbot {comment}"), &Names::new("atlasbot", None)) {
        Some(Command::Sweep { paths, .. }) => match Asked::read(&paths, &files) {
            Some(Ok(Asked { paths, full })) => format!("{:?} {full}", paths.patterns()),
            Some(Err(bad)) => bad.to_string(),
            None => "request".to_owned(),
        },
        other => format!("{other:?}"),
    }
}

#[test]
fn paths_are_told_from_requests_and_from_talk() {
    for (comment, expected) in [
        ("sweep", "[] false"),
        ("Please sweep the whole repo for bugs.", "[] false"),
        ("sweep\n\nSent from my phone", "[] false"),
        ("sweep .", r#"["."] false"#),
        ("sweep full src/", r#"["src"] true"#),
        ("sweep src, lib and code.", r#"["src", "lib", "code"] false"#),
        ("sweep `lib/b c.x` *.x", r#"["lib/b c.x", "*.x"] false"#),
        ("sweep scr", "no committed file matches `scr`"),
        ("sweep src lbi", "no committed file matches `lbi`"),
        ("sweep src/e.x src/f.x", "no committed file matches `src/e.x`, `src/f.x`"),
        ("sweep ../src", "`../src` leaves the repository; give a path from its root"),
        ("sweep expired sessions", "request"),
        ("sweep expired sessions every hour", "request"),
        ("sweep sessions every hour", "request"),
        ("sweep is slow?", r#"Some(Question("sweep is slow?"))"#),
        ("sweep looks good", r#"Some(NearMiss("sweep"))"#),
        ("swep", r#"Some(NearMiss("sweep"))"#),
    ] {
        assert_eq!(asked(comment), expected, "{comment}");
    }
    assert!(!asked("sweet, thanks").contains("sweep"));
}

#[test]
fn churn_untested_lines_and_a_risky_path_each_move_a_file_up() {
    let mut files =
        ["calm", "old", "busy", "bare", "login", "seen", "auth demo"].map(|path| due(path, 1));
    (files[5].was_read, files[6].is_showcase) = (true, true);
    let everything = vec!["calm".to_owned(); 101];
    let mut commits = vec![everything, vec!["busy".into(), "seen".into()], vec!["seen".into()]];
    commits.extend(vec![vec!["other".to_owned()]; 60].into_iter().chain([vec!["old".into()]]));
    let (function, code) = Default::default();
    let coverage = Hold {
        run: files.iter().map(|file| (file.path.clone(), [1].into())).collect(),
        unrun: vec![Unrun { path: "bare".into(), function, lines: [2].into(), code }],
        ..Hold::default()
    };
    rank(&mut files, &commits, &coverage);
    assert_eq!(
        files.each_ref().map(|file| (file.path.as_str(), file.risk.total())),
        [
            ("login", 30),
            ("bare", 20),
            ("busy", 10),
            ("old", 2),
            ("calm", 0),
            ("auth demo", 30),
            ("seen", 20)
        ]
    );
}

#[test]
fn a_wave_shrinks_to_the_budget_and_each_limit_ends_the_sweep_by_name() {
    let files = [due("dear", 90_000), due("a", 3_000), due("b", 3_000), due("c", 3_000)];
    let planner = |tokens, dollars| {
        WavePlanner::new(Limits { tokens, dollars, ..Limits::default() }, usize::MAX)
    };
    let first = |tokens| planner(tokens, None).next(&files, Spend::default(), HOUR);
    assert_eq!([1_000_000, 25_000, 6_000].map(first), [Ok(0..1), Ok(1..3), Ok(1..2)]);
    assert_eq!(first(5_000), Err("limits.tokens"));

    let spent = Spend { input_tokens: 50_000, dollars: 1.0, ..Spend::default() };
    let second = |mut planner: WavePlanner, time_left| {
        planner.record(&files[1..2], spent.tokens(), HOUR / 2);
        planner.next(&files[2..], spent, time_left)
    };
    assert_eq!(second(planner(100_000, Some(2.0)), HOUR), Ok(0..1));
    assert_eq!(second(planner(99_000, Some(2.0)), HOUR), Err("limits.tokens"));
    assert_eq!(second(planner(100_000, Some(1.9)), HOUR), Err("limits.dollars"));
    assert_eq!(second(planner(100_000, None), HOUR / 3), Err("limits.minutes"));
}

#[test]
fn only_a_test_that_loads_and_fails_twice_shows_a_bug() {
    use Observed::*;
    let shown = |first, second, do_tests_run| {
        let mut finding = tried("", first, second);
        let shown = settle(&mut finding, do_tests_run);
        assert_eq!(finding.proof.is_some(), shown == Shown::Bug);
        shown
    };
    assert_eq!(shown(Fails("a"), Some(Fails("a")), true), Shown::Bug);
    assert_eq!(shown(Fails("a"), Some(Passes), true), Shown::Nothing);
    assert_eq!(shown(DoesNotLoad("a"), None, true), Shown::Nothing);
    assert_eq!(shown(Passes, None, true), Shown::Passes);
    assert!(matches!(shown(DoesNotLoad("a"), None, false), Shown::Unknown(_)));
    assert!(matches!(shown(Fails("a"), Some(NotRun("late")), true), Shown::Unknown(_)));
}

#[test]
fn an_error_that_sounds_like_the_tests_mistake_may_be_the_codes() {
    let blames = |attempt: Attempt| blames_the_code(&attempt, "pgae(1)", ["paging.py"].into_iter());
    for (output, expected) in [
        ("NameError: name 'totl' is not defined", true),
        ("ReferenceError: totl is not defined", true),
        ("TypeError: rows.sise is not a function\n  at page (/w/paging.py:3:9)", true),
        ("AssertionError: 7 not found in []", true),
        ("File \"test_paging.py\", line 2\nNameError: name 'pgae' is not defined", false),
        ("File \"paging.py\", line 1\nModuleNotFoundError: No module named 'yaml'", false),
    ] {
        let failed = Attempt::Failed([("t::it".into(), output.to_owned())].into(), [].into());
        assert_eq!(blames(failed), expected, "{output}");
        assert!(!blames(Attempt::NotLoaded(output.to_owned())));
    }
}

#[test]
fn a_second_reproducer_of_one_name_gets_a_name_that_its_runner_still_finds() {
    for (path, second) in [
        ("t.d/test_a.py", "t.d/test_a_2.py"),
        ("a.test.js", "a_2.test.js"),
        ("a_test.go", "a_2_test.go"),
        ("ATest.java", "ATest.java"),
    ] {
        let mut taken = HashSet::new();
        assert_eq!([(); 2].map(|()| own_path(path, &mut taken)), [path, second]);
    }
}

#[test]
fn the_state_keeps_what_is_open_and_fix_takes_what_was_shown_in_its_place() {
    let (mut state, now) = (SweepState::default(), Timestamp::UNIX_EPOCH);
    state.read.insert("b".into(), sha('b'));
    state.absorb(&half_done(), Place::Workflow, now);
    state.absorb(&half_done(), Place::Workflow, now);
    state.absorb(&Tally { open: vec![bug("two")], ..Tally::default() }, Place::Issue(2), now);
    assert_eq!((Vec::from_iter(state.read.keys()), state.open.len()), (vec![&"a".to_owned()], 2));

    state.issue = Some(1);
    let meant = [1, 2, 3].map(|issue| state.meant(Place::Issue(issue), None));
    assert_eq!(meant, [Some(vec![bug("one")]), Some(vec![bug("two")]), None]);
    assert_eq!(state.meant(Place::Issue(3), Some(&bug("one").id)), Some(vec![bug("one")]));
    assert_eq!(state.meant(Place::Issue(2), Some(&bug("gone").id)), Some(Vec::new()));

    // The dismissal arrives while a sweep that has kept the finding is under way.
    state.dismiss(Dismissal { finding: bug("two"), by: "writer".into(), reason: String::new() });
    let fixed = vec![Closed { finding: bug("one"), reason: String::new() }];
    state.absorb(
        &Tally { open: vec![bug("two")], fixed, ..Tally::default() },
        Place::Workflow,
        now,
    );
    assert_eq!(state.open, []);
}

#[test]
fn no_single_edit_makes_a_sweep_clean() {
    let tally = half_done();
    let mut honest = Receipt {
        findings: tally.open.clone(),
        gaps: tally.gaps(),
        unread: vec!["b".into()],
        models: vec!["model".into()],
        sandbox: Some(Confinement::Bubblewrap),
        ..receipt(RunKind::Sweep)
    };
    honest.evidence.sweep = Some(tally.report);
    assert_eq!(contradictions(&honest.clone().conclude()), [""; 0]);
    let edits: [fn(&mut Receipt); 6] = [
        |receipt| receipt.findings.clear(),
        |receipt| receipt.gaps.clear(),
        |receipt| receipt.unread.clear(),
        |receipt| receipt.evidence.sweep = None,
        |receipt| receipt.findings[0].upheld = None,
        |receipt| receipt.findings[0].reproducer = None,
    ];
    for (index, edit) in edits.into_iter().enumerate() {
        let mut receipt = honest.clone();
        edit(&mut receipt);
        assert!(!contradictions(&receipt.conclude()).is_empty(), "edit {index}");
    }
    assert!(Tally::default().gaps()[0].0.contains("no source file"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn with_enough_budget_every_file_is_in_one_wave_in_order(sizes in vec(0..60_000usize, 0..40)) {
        let all = Vec::from_iter(sizes.iter().enumerate().map(|(n, &it)| due(&n.to_string(), it)));
        let mut planner = WavePlanner::new(Limits::default(), 30_000);
        let (mut left, mut read) = (all.clone(), Vec::new());
        while let Ok(next) = planner.next(&left, Spend::default(), HOUR) {
            let wave = Vec::from_iter(left.drain(next));
            prop_assert!(wave.len() == 1 || wave.iter().map(|it| it.bytes).sum::<usize>() <= 30_000);
            planner.record(&wave, 10_000, Duration::ZERO);
            read.extend(wave);
        }
        prop_assert_eq!(read, all);
    }

    #[test]
    fn whatever_is_typed_each_accepted_path_matches_a_file(
        text in soup("src¦ ¦`¦\"¦.¦..¦/¦*¦[¦full¦the¦,¦é", 8),
    ) {
        if let Some(Ok(asked)) = Asked::read(&text, &["src/a.x".to_owned()]) {
            prop_assert!(asked.paths.allows("src/a.x"));
        }
    }
}
