//! Histories of a few runs, and the advice that each gives.

use jiff::{SignedDuration, Timestamp};
use proptest::{collection::vec, prelude::*};

use super::{symptom::Limit, *};
use crate::domain::{
    audit::contradictions,
    evidence::{Evidence, NotRun, Terms, samples},
    finding::{Dismissal, Finding, Gap, Lens, Severity, Source},
    memory::BranchFiles,
    policy::{Limits, Policy, StandingDismissal},
    receipt::{Receipt, RunKind},
    request::{Goal, Request},
    testing::{receipt, seeded, soup},
};

const SKILL: &str = ".agents/skills/money";

/// A repository with a history. Each piece of news comes from an event of its own.
#[derive(Default)]
struct Repository {
    history: History,
    policy: Policy,
    skill: String,
    has_skill: bool,
    occasion: Occasion,
    now: Timestamp,
    code_date: Timestamp,
    events: usize,
}

impl Repository {
    fn at_present<T>(&self, work: impl FnOnce(&Present) -> T) -> T {
        let (read, has_skill_for) = (|_: &str| Some(self.skill.clone()), |_: &str| self.has_skill);
        let (policy, ceiling) = (&self.policy, Limits::default());
        work(&Present { policy, ceiling, read: &read, has_skill_for: &has_skill_for })
    }

    fn hear(&mut self, news: News) {
        self.events += 1;
        self.hear_again(news);
    }

    fn hear_again(&mut self, news: News) {
        let occasion = Occasion { key: self.events.to_string(), ..self.occasion.clone() };
        let observation = Observation::of(news, &occasion, self.code_date, self.now);
        let mut history = self.history.clone();
        self.at_present(|present| history.count(&observation, present));
        self.history = History::read(&serde_json::to_vec(&history).unwrap()).unwrap();
    }

    fn runs(&mut self, times: usize, receipt: &Receipt) {
        (0..times).for_each(|_| self.hear(News::Ran(receipt)));
    }

    fn after(times: usize, receipt: &Receipt) -> Self {
        let mut repository = Self { policy: receipt.policy.clone(), ..Self::default() };
        repository.runs(times, receipt);
        repository
    }

    fn dismiss(&mut self, source: Source, path: &str, title: &str, reason: &str) {
        let finding =
            Finding::floor("rule", Lens::Security, Severity::High, &[path, title].concat());
        let finding = Finding { source, ..finding.saying(title, "").at(path, None) };
        let dismissal = Dismissal { finding, by: "writer".into(), reason: reason.into() };
        let files = BranchFiles(["api/a.py", "tools/db/a.py", "tools/x.py"].map(Into::into).into());
        self.hear(News::Dismissed(&dismissal, &files));
    }

    fn prescriptions(&self) -> Vec<Prescription> {
        self.at_present(|present| self.history.prescriptions(present, self.now))
    }

    fn titles(&self) -> Vec<String> {
        self.prescriptions().into_iter().map(|it| it.advice.title).collect()
    }

    #[track_caller]
    fn only(&self) -> Prescription {
        let [only] = self.prescriptions().try_into().unwrap();
        only
    }

    #[track_caller]
    fn request(&self) -> Request {
        let Cure::Run(request) = self.only().cure else { panic!("{:?}", self.only()) };
        *request
    }

    #[track_caller]
    fn edit(&self) -> Edit {
        self.request().advice.unwrap().edit.unwrap()
    }

    #[track_caller]
    fn assert_quiet(&self) {
        assert_eq!(self.titles(), [""; 0]);
    }
}

fn review_of(evidence: Evidence) -> Receipt {
    let receipt = Receipt { evidence, ..receipt(RunKind::Review) };
    Receipt { gaps: receipt.evidence.judge(Terms::of(&receipt)).gaps, ..receipt }
}

fn review(base: &str, head: &str) -> Receipt {
    review_of(samples::change(base, head))
}

fn green() -> Receipt {
    review("a b c", "a b c")
}

fn red() -> Receipt {
    review("a b c:fail", "a b c:fail")
}

fn flaky() -> Receipt {
    let head_again = samples::run("a b c");
    review_of(Evidence { head_again, ..samples::change("a b c", "a b c:fail") })
}

fn with_gap(gap: &str) -> Receipt {
    Receipt { gaps: vec![Gap::new(gap)], ..green() }
}

fn days(count: i64) -> Timestamp {
    Timestamp::UNIX_EPOCH + SignedDuration::from_hours(24 * count)
}

#[test]
fn two_runs_are_not_three_and_an_event_counts_once() {
    let mut repository = Repository::after(2, &red());
    repository.hear_again(News::Ran(&red()));
    repository.assert_quiet();
    repository.runs(1, &red());
    let advice = repository.only().advice;
    assert_eq!(advice.title, "`tests/test_shop.py::test_c` keeps failing");
    assert_eq!(advice.evidence.lines().count(), 4);
    repository.runs(1, &red());
    assert_eq!(repository.only().advice.id, advice.id);
    // Stored histories hold this id, so it must outlast a release.
    assert_eq!(advice.id.as_ref(), "b86f341c");
}

#[test]
fn what_a_change_breaks_is_not_the_repositorys_drift() {
    let mut new_and_flaky = flaky();
    new_and_flaky.evidence.touched.tests = [samples::FILE.to_owned()].into();
    let on_a_broken_branch = Receipt { kind: RunKind::Atlas, base: red().head, ..red() };
    for receipt in [green(), review("a b c", "a b c:fail"), new_and_flaky, on_a_broken_branch] {
        assert_eq!(Repository::after(5, &receipt).history, History::default());
    }
}

#[test]
fn a_red_test_goes_quiet_once_it_is_repaired_accepted_or_long_ago() {
    let repair = Receipt { kind: RunKind::Atlas, ..review("a b c:fail", "a b c") };
    let cures: [&dyn Fn(&mut Repository); 5] = [
        &|it| it.runs(1, &green()),
        &|it| it.runs(1, &review("a b c:fail", "a b c")),
        &|it| it.hear(News::Approved(&repair)),
        &|it| it.policy.verify.known_failures = vec!["test_c".into()],
        &|it| it.now = days(91),
    ];
    for cure in cures {
        let mut repository = Repository::after(3, &red());
        // Neither a run without tests nor a repair that waits for approval settles anything.
        let not_run = Some(NotRun::DocumentsOnly);
        repository.runs(1, &review_of(Evidence { not_run, ..Evidence::default() }));
        repository.runs(1, &repair);
        repository.only();
        cure(&mut repository);
        repository.assert_quiet();
    }
}

#[test]
fn a_branch_that_lags_behind_neither_ends_nor_revives_advice() {
    let mut repository = Repository { code_date: days(2), ..Repository::default() };
    repository.runs(3, &red());
    repository.code_date = days(1);
    repository.runs(1, &green());
    repository.only();
    repository.code_date = days(3);
    repository.runs(1, &green());
    repository.code_date = days(2);
    repository.runs(3, &red());
    repository.assert_quiet();
}

#[test]
fn a_flaky_test_may_pass_in_between_but_not_for_long() {
    let mut repository = Repository::default();
    for _ in 0..3 {
        repository.runs(1, &flaky());
        repository.runs(4, &green());
        repository.runs(1, &review("a b c:fail", "a b c"));
        repository.runs(4, &green());
    }
    assert_eq!(repository.request().rewrite_tests.patterns(), [samples::FILE]);
    repository.runs(1, &green());
    repository.assert_quiet();
}

#[test]
fn a_suite_that_does_not_work_calls_for_setup_until_its_settings_change() {
    let none = review_of(Evidence { not_run: Some(NotRun::NoCommand), ..Evidence::default() });
    let all_red = "a:fail b:fail c:fail d:fail e:fail f:fail";
    for receipt in [none, review(all_red, all_red), review("", "")] {
        let mut repository = Repository::after(3, &receipt);
        assert_eq!(repository.request().goal, Some(Goal::Setup));
        repository.policy.verify.command = vec!["make test".into()];
        repository.assert_quiet();
    }
}

#[test]
fn tests_are_left_off_only_if_every_changed_file_is_our_own_configuration() {
    let is_refused = |paths: &[&str], files| {
        let mut receipt = receipt(RunKind::Atlas);
        (receipt.request.goal, receipt.stats.files) = (Some(Goal::Advice), files);
        receipt.evidence.not_run = Some(NotRun::OwnConfiguration);
        receipt.evidence.touched.source = paths.iter().copied().map(str::to_owned).collect();
        contradictions(&receipt).concat().contains("but more changed")
    };
    assert!(!is_refused(&[SKILL], 1));
    assert!(is_refused(&[SKILL], 2) && is_refused(&[SKILL, "a.py"], 2));
}

#[test]
fn a_budget_is_raised_as_far_as_the_operator_allows() {
    let mut spent = with_gap("The critics did not review `a`: 9 tokens (limits.tokens) is spent");
    for (tokens, to) in [(9, "400000"), (500_000, "1000000"), (3_000_000, "4000000")] {
        spent.policy.limits.tokens = tokens;
        let mut repository = Repository::after(3, &spent);
        assert_eq!(repository.edit(), Edit::Raise { limit: Limit::Tokens, to: to.into() });
        repository.policy.limits.tokens += 1;
        repository.assert_quiet();
    }
    spent.policy.limits = Limits::default();
    assert_eq!(Repository::after(3, &spent).only().cure, Cure::ByHand);
}

#[test]
fn gaps_are_the_same_whatever_they_name_but_not_whatever_their_cause() {
    let mut repository = Repository::default();
    for gap in ["`a`: HTTP 401", "`b`, `c` and 2 more: HTTP 403", "`d`: HTTP 401"] {
        repository.runs(1, &with_gap(&format!("The critics did not review {gap}")));
    }
    assert_eq!(repository.only().advice.command, None);
    repository.runs(2, &with_gap("The critics did not review `a`: it is too large"));
    repository.assert_quiet();

    let mut broken = with_gap("The SAST tool `lint` printed no SARIF");
    broken.policy.sast.tools = vec!["other".into(), "lint".into()];
    assert_eq!(Repository::after(3, &broken).edit(), Edit::DropTool { command: "lint".into() });
}

#[test]
fn a_dismissed_rule_is_dismissed_where_that_happened() {
    let mut repository = Repository::default();
    for path in ["tools/db/a.py", "tools/db/a.py", "tools/new/b.py"] {
        repository.dismiss(Source::Floor, path, "", "fine");
    }
    repository.assert_quiet();
    repository.dismiss(Source::Floor, "tools/x.py", "", "fine");
    assert_eq!(
        repository.edit(),
        Edit::Dismiss { rule: "rule".into(), path: Some("tools".into()) }
    );
    repository.dismiss(Source::Floor, "api/a.py", "", "fine");
    assert_eq!(repository.edit(), Edit::Dismiss { rule: "rule".into(), path: None });
}

#[test]
fn the_settings_dismiss_only_their_rule_in_their_path_and_never_a_failing_test() {
    let finding =
        |rule, lens, path| Finding::floor(rule, lens, Severity::High, path).at(path, None);
    let findings = [
        finding("rule", Lens::Security, "tools/a.py"),
        finding("rule", Lens::Security, "api/a.py"),
        finding("other", Lens::Security, "tools/a.py"),
        finding("rule", Lens::DoesItRun, "tools/a.py"),
        Finding { severity: Severity::Critical, ..finding("rule", Lens::Security, "tools/b.py") },
    ];
    let entry = StandingDismissal { rule: "rule".into(), path: Some("tools".into()) };
    let (standing, dismissed) = dismiss_by_settings(findings.to_vec(), &[entry]);
    assert_eq!((&standing[..], &dismissed[0].finding), (&findings[1..], &findings[0]));

    // The next review takes over a person's dismissal, and asks the settings again.
    let both = [Dismissal { by: "writer".into(), ..dismissed[0].clone() }, dismissed[0].clone()];
    assert_eq!(dismissed_by_people(&both), both[..1]);
}

#[test]
fn a_critics_findings_are_of_one_kind_only_if_their_titles_are_alike() {
    let mut repository = Repository::default();
    let mut dismiss =
        |title| repository.dismiss(Source::Critic, "api/a.py", title, "not needed in this code");
    for title in ["Missing null check in parse", "Missing bounds check in load", "A race on close"]
    {
        dismiss(title);
    }
    for title in
        ["Missing docstring for `get`", "Missing docstrings", "Docstring is missing on put"]
    {
        dismiss(title);
    }
    let Edit::Instruct { path, text } = repository.edit() else { panic!() };
    assert_eq!(path, "api");
    assert!(
        text.contains("Missing docstring") && text.contains("not needed in this code"),
        "{text}"
    );
}

#[test]
fn nothing_that_a_fork_controls_is_counted_or_kept() {
    let mut repository = Repository::default();
    repository.occasion.is_fork = true;
    for receipt in [flaky(), with_gap("planted"), with_gap("planted limits.tokens")] {
        repository.runs(3, &receipt);
    }
    assert_eq!(repository.history, History::default());
    for path in ["planted/a", "planted/b", "planted/c"] {
        repository.dismiss(Source::Critic, path, "A planted title", "constants need no comment");
    }
    repository.runs(3, &review("a b c:fail", "a b c planted:fail"));
    assert_eq!(repository.titles().len(), 2);
    assert!(!serde_json::to_string(&repository.history).unwrap().contains("planted"));
}

#[test]
fn feedback_on_one_subject_calls_for_a_skill_unless_there_is_one() {
    let mut repository = Repository::default();
    for text in ["please try again", "keep the old parameter name", "money is in integer cents"] {
        (0..2).for_each(|_| repository.hear(News::Feedback(text)));
    }
    repository.hear(News::Feedback("please try again"));
    repository.assert_quiet();
    repository.hear(News::Feedback("Use integer cents for money, never floats."));
    assert_eq!(repository.only().advice.command.unwrap(), "learn money is in integer cents");
    repository.has_skill = true;
    repository.assert_quiet();
}

#[test]
fn a_skill_is_unused_after_ten_requests_unless_it_was_ever_chosen() {
    let run = |folder: &str, is_chosen| Receipt {
        skills: [(folder.to_owned(), is_chosen)].into(),
        ..receipt(RunKind::Atlas)
    };
    let mut repository = Repository::after(9, &run(SKILL, false));
    repository.assert_quiet();
    repository.runs(1, &run(SKILL, false));
    assert_eq!(repository.edit(), Edit::RemoveSkill { folder: SKILL.into() });
    repository.skill = "Another description".into();
    repository.assert_quiet();
    repository.runs(1, &run(SKILL, true));
    repository.runs(20, &run(SKILL, false));
    repository.runs(20, &run(".claude/skills/money", false));
    repository.assert_quiet();
}

#[test]
fn each_piece_is_mentioned_by_one_summary_alone() {
    let repository = Repository::after(3, &review("a b c d:fail e:fail", "a b c d:fail e:fail"));
    let advice = Vec::from_iter(repository.prescriptions().into_iter().map(|it| it.advice));
    let mut history = repository.history;
    let mentions = ["one", "one", "two", "three"].map(|summary| history.mention(&advice, summary));
    assert_eq!(mentions, [advice.first(), advice.first(), Some(&advice[1]), None]);
}

#[test]
fn a_newer_history_is_left_alone_and_a_damaged_one_starts_again() {
    assert!(History::read(br#"{"format": 2}"#).is_err());
    for damaged in [&b"{"[..], b"", br#"{"format": 1, "tallies": 3}"#] {
        assert_eq!(History::read(damaged), Ok(History::default()));
    }
}

#[test]
fn an_edit_keeps_the_comments_and_the_form_of_a_list() {
    let accept = Edit::AcceptFailure { test: "b".into() };
    let raise = Edit::Raise { limit: Limit::Tokens, to: "20".into() };
    let dismiss = Edit::Dismiss { rule: "b".into(), path: None };
    let drop = Edit::DropTool { command: "b".into() };
    for (before, edit, after) in [
        ("# Ours.\n", &accept, "# Ours.\n\n[verify]\nknown_failures = [\"b\"]\n"),
        (
            "verify.known_failures = 'a' # Why.\n",
            &accept,
            "verify.known_failures = [\"a\", \"b\"] # Why.\n",
        ),
        (
            "[verify]\nknown_failures = [\n  'a' # Why.\n]\n",
            &accept,
            "[verify]\nknown_failures = [\n  'a', # Why.\n  \"b\",\n]\n",
        ),
        ("[verify]\nknown_failures = [\"b\"]\n", &accept, "[verify]\nknown_failures = [\"b\"]\n"),
        ("[limits]\n# Low.\ntokens = 9 # Why.\n", &raise, "[limits]\n# Low.\ntokens = 20 # Why.\n"),
        ("", &dismiss, "[review]\ndismiss = [{ rule = \"b\" }]\n"),
        (
            "[[review.dismiss]]\nrule = 'a'\n",
            &dismiss,
            "[[review.dismiss]]\nrule = 'a'\n\n[[review.dismiss]]\nrule = \"b\"\n",
        ),
        ("[sast]\ntools = ['a', 'b'] # Why.\n", &drop, "[sast]\ntools = ['a'] # Why.\n"),
    ] {
        assert_eq!(edited(before, edit).unwrap(), after);
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_is_written_as_one_value(text in soup("a¦\"¦'''¦\\¦]¦}¦#¦\n[limits]\n", 8)) {
        let edit = Edit::Instruct { path: "**".into(), text: text.clone() };
        let mut policy: Policy = toml::from_str(&edited("# Ours.\n", &edit).unwrap()).unwrap();
        prop_assert_eq!(policy.review.instructions.remove(0).text, text);
        prop_assert_eq!(policy, Policy::default());
    }

    #[test]
    fn a_test_is_red_exactly_when_its_last_three_runs_were(runs in vec(any::<bool>(), 0..8)) {
        let (mut repository, receipts) = (Repository::default(), [green(), red()]);
        runs.iter().for_each(|is_red| repository.runs(1, &receipts[usize::from(*is_red)]));
        prop_assert_eq!(repository.titles().len(), usize::from(runs.ends_with(&[true; 3])));
    }
}

#[test]
fn the_history_stops_growing() {
    let mut repository = Repository::default();
    let mut size_after = |range: std::ops::Range<i64>| {
        for run in range {
            let tests = format!("a b n{run}:fail");
            repository.now = Timestamp::from_second(run).unwrap();
            repository.runs(1, &review(&tests, &tests));
        }
        serde_json::to_vec(&repository.history).unwrap().len()
    };
    assert_eq!(size_after(1000..1210), size_after(1210..1220));
}
