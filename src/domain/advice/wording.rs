//! Words a drift as advice, and chooses its cure.

use std::collections::BTreeSet;

use jiff::tz::TimeZone;

use super::{
    cure::{Cure, Prescription},
    edit::{Applied, Edit},
    piece::Advice,
    present::Present,
    symptom::{Limit, RecipeFault, Symptom},
    tally::{Sighting, Tally},
};
use crate::domain::{
    kind::Kind,
    request::Request,
    scope::Paths,
    setup,
    text::{one_line, shortened},
};

const SIGHTINGS_SHOWN: usize = 5;

/// There is no advice about feedback that a skill covers.
pub fn prescribe(tally: &Tally, present: &Present) -> Option<Prescription> {
    if matches!(&tally.symptom, Symptom::Feedback { text } if (present.has_skill_for)(text)) {
        return None;
    }
    let id = tally.symptom.id();
    let (title, summary) = title_and_summary(tally, present);
    let latest = tally.sightings.iter().rev().take(SIGHTINGS_SHOWN).map(line);
    let evidence = Vec::from_iter([summary].into_iter().chain(latest)).join("\n");
    let (cure, effect) = cure(tally, present);
    let command = match &cure {
        Cure::Run(_) => Some(format!("apply {id}")),
        Cure::Learn(topic) => Some(format!("learn {topic}")),
        Cure::ByHand => None,
    };
    Some(Prescription { advice: Advice { id, title, evidence, cure: effect, command }, cure })
}

fn title_and_summary(
    Tally { symptom, sightings, .. }: &Tally,
    present: &Present,
) -> (String, String) {
    let times = sightings.len();
    let in_runs = |what: &str| format!("{what} in {times} recent runs.");
    match symptom {
        Symptom::Recipe { fault } => {
            let is_set = !present.policy.verify.command.is_empty();
            let (title, what) = match fault {
                RecipeFault::Missing => ("No test command is known", "No test ran"),
                RecipeFault::Broken if is_set => (
                    "The settings in `[verify]` no longer run the tests",
                    "They failed without the change",
                ),
                RecipeFault::Broken => {
                    ("The tests do not run", "The commands failed without the change")
                }
                RecipeFault::FallsBack => {
                    ("The test commands that are tried first do not work", "Others had to be tried")
                }
                RecipeFault::MissesTests => {
                    ("The test command leaves some tests out", "Changed tests did not run")
                }
            };
            (title.to_owned(), in_runs(what))
        }
        Symptom::RedTest { test } => (
            format!("`{test}` keeps failing"),
            in_runs(&format!("`{test}` failed without the change")),
        ),
        Symptom::FlakyTest { test } => (
            format!("`{test}` is flaky"),
            in_runs(&format!("`{test}` both passed and failed on one commit")),
        ),
        Symptom::Budget { limit } => (
            format!("Runs keep using up `limits.{}`", limit.key()),
            in_runs(&format!("The budget of {} ran out", limit.of(&present.policy.limits))),
        ),
        Symptom::Tool { command } => {
            (format!("The SAST tool `{command}` keeps failing"), in_runs("It gave no report"))
        }
        Symptom::Gap { gist } => (
            format!("The same evidence keeps missing: {}", shortened(gist, 100)),
            in_runs("It kept the review from being complete"),
        ),
        Symptom::DismissedRule { rule } => (
            format!("Findings of `{rule}` keep being dismissed"),
            format!("Maintainers dismissed {times} of them."),
        ),
        Symptom::DismissedKind { about } => (
            format!("Findings like “{}” keep being dismissed", shortened(about, 100)),
            format!("Maintainers dismissed {times} of them."),
        ),
        Symptom::Feedback { text } => (
            format!("The same feedback keeps coming: “{}”", shortened(text, 100)),
            format!("Maintainers gave it on {times} proposals, and no skill covers it."),
        ),
        Symptom::UnusedSkill { folder } => (
            format!("The skill in `{folder}` is never chosen"),
            format!("It was chosen for none of the last {times} requests."),
        ),
    }
}

/// One sighting, as in "2026-03-01, #12, run 69a3f2c01b7e44d0: KeyError".
fn line(Sighting { at, run, number, detail, .. }: &Sighting) -> String {
    let mut parts = vec![TimeZone::UTC.to_datetime(*at).date().to_string()];
    parts.extend(number.map(|number| format!("#{number}")));
    parts.extend(run.as_ref().map(|run| format!("run {run}")));
    let separator = if detail.is_empty() { "" } else { ": " };
    format!("{}{separator}{detail}", parts.join(", "))
}

/// The cure, and a sentence that says what it does.
fn cure(Tally { symptom, sightings, .. }: &Tally, present: &Present) -> (Cure, String) {
    let id = symptom.id();
    let run = |request: Request, edit: Option<Edit>| {
        Cure::Run(Request { advice: Some(Applied { id: id.clone(), edit }), ..request }.into())
    };
    let ask = |text: String, kind: Kind| {
        let text = one_line(&text);
        Request { criteria: vec![text.clone()], kind, ..Request::describing(&text) }
    };
    let edit = |edit: Edit, why: &str| {
        (Cure::Run(edit.request(&id).into()), format!("{}{why}.", edit.title()))
    };
    let rules = &present.policy.sast.rules;
    match symptom {
        Symptom::Recipe { .. } => (
            run(setup::request(), None),
            "Find commands that run the tests, and write them into the settings.".to_owned(),
        ),
        Symptom::RedTest { test } => (
            run(
                ask(format!("Fix the failing test `{test}`"), Kind::Bugfix),
                Some(Edit::AcceptFailure { test: test.clone() }),
            ),
            "Have the test repaired, or else add it to `verify.known_failures`.".to_owned(),
        ),
        Symptom::FlakyTest { test } => {
            let text =
                format!("Remove what the flaky test `{test}` leaves to chance, time or order");
            let file = sightings.last().and_then(|sighting| sighting.path.as_ref());
            let rewrite_tests = Paths::new(file).unwrap_or_default();
            let request = Request { rewrite_tests, ..ask(text, Kind::Test) };
            (run(request, None), "Have the cause found and removed.".to_owned())
        }
        Symptom::Budget { limit } => match raised(*limit, present) {
            Some(to) => edit(Edit::Raise { limit: *limit, to: to.to_string() }, ""),
            None => {
                let variable = format!("ATLASBOT_LIMITS__{}", limit.key().to_uppercase());
                (Cure::ByHand, format!("The limit is the operator's, who can raise `{variable}`."))
            }
        },
        Symptom::Tool { command } => edit(Edit::DropTool { command: command.clone() }, ""),
        Symptom::Gap { .. }
            if sightings.iter().all(|it| it.detail.contains(&format!("`{rules}"))) =>
        {
            let request =
                ask(format!("Correct the rules in `{rules}` that cannot be used"), Kind::Change);
            let scope = Paths::new([rules]).unwrap_or_default();
            let request = Request { scope, waives_proof: true, ..request };
            (run(request, None), "Have the rules corrected.".to_owned())
        }
        Symptom::Gap { .. } => (
            Cure::ByHand,
            "Ask whoever runs atlasbot to remove the cause that these runs name.".to_owned(),
        ),
        Symptom::DismissedRule { rule } => edit(
            Edit::Dismiss { rule: rule.clone(), path: common_folder(sightings) },
            ", so that reviews dismiss such findings by themselves",
        ),
        Symptom::DismissedKind { about } => {
            let path = common_folder(sightings).unwrap_or_else(|| "**".to_owned());
            let text = instruction(about, sightings);
            edit(Edit::Instruct { path, text }, ", so that reviews stop reporting it")
        }
        Symptom::Feedback { text } => (
            Cure::Learn(shortened(text, 200)),
            "Have a skill written, so that changes follow it from the start.".to_owned(),
        ),
        Symptom::UnusedSkill { folder } => edit(
            Edit::RemoveSkill { folder: folder.clone() },
            ". To keep it, `revise` the proposal and ask for a better description",
        ),
    }
}

/// Twice the limit, and at least a tenth of the operator's, unless it is the operator's already.
fn raised(limit: Limit, present: &Present) -> Option<f64> {
    let (now, most) = (limit.of(&present.policy.limits), limit.of(&present.ceiling));
    let least = if most.is_finite() { (most / 10.0).ceil() } else { 1.0 };
    (now < most).then(|| (now * 2.0).max(least).min(most))
}

/// The deepest folder that holds all the sightings, unless that is the root.
fn common_folder(sightings: &[Sighting]) -> Option<String> {
    let first = sightings.first()?.path.as_deref()?;
    let mut folders =
        [first].into_iter().chain(first.rmatch_indices('/').map(|(at, _)| &first[..at]));
    let holds = |folder: &str, sighting: &Sighting| {
        let inside = sighting.path.as_deref().and_then(|path| path.strip_prefix(folder));
        inside.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    folders.find(|folder| sightings.iter().all(|it| holds(folder, it))).map(str::to_owned)
}

fn instruction(about: &str, sightings: &[Sighting]) -> String {
    let reasons = sightings.iter().map(|it| it.detail.trim_end_matches('.'));
    let reasons = BTreeSet::from_iter(reasons.filter(|reason| !reason.is_empty()));
    let text = format!("Do not report findings like “{about}”. The maintainers dismiss them");
    match Vec::from_iter(reasons.into_iter().take(3)).join("; ") {
        reasons if reasons.is_empty() => format!("{text}."),
        reasons => format!("{text}: {reasons}."),
    }
}
