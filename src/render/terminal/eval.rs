//! The results of `atlasbot eval`.

use super::{
    style::{Style, Tone},
    table::table,
};
use crate::domain::{
    eval::Score,
    past_bugs::{PastBug, Skip},
    replay::Commit,
    text::counted,
};

/// One case, with its name padded to `width`.
pub fn case(style: Style, name: &str, width: usize, score: &Score) -> String {
    let (missed, unexpected) = (score.expected - score.found, score.reported - score.correct);
    let mut words = vec![match score.expected {
        0 => "clean change".to_owned(),
        expected => format!("found {} of {expected}", score.found),
    }];
    if unexpected > 0 {
        words.push(counted(unexpected, "unexpected finding"));
    }
    let (tone, mark) = if score.incomplete > 0 {
        words.push("incomplete".to_owned());
        (Tone::Warning, '?')
    } else if missed + unexpected > 0 {
        (Tone::Bad, '✘')
    } else {
        (Tone::Good, '✔')
    };
    marked(style, tone, mark, format!("{name:width$}  {}", words.join(", ")))
}

/// A case that was built from the bug that `fix` removed.
pub fn bug(style: Style, fix: &Commit, PastBug { change, test, expected }: &PastBug) -> String {
    let (name, path, [line, _]) = (change.commit.id.short(), &expected.path, expected.lines);
    let text =
        format!("{name}  a bug at {path}:{line}, which {} fixed; {test} shows it", fix.id.short());
    marked(style, Tone::Good, '✔', text)
}

/// A case that was built from a clean change.
pub fn clean(style: Style, commit: &Commit) -> String {
    marked(style, Tone::Good, '✔', format!("{}  clean: {}", commit.id.short(), commit.subject()))
}

/// A fix from which no case was built.
pub fn skipped(style: Style, fix: &Commit, why: &Skip) -> String {
    marked(style, Tone::Faint, '-', format!("{}  gives no case: {why}", fix.id.short()))
}

fn marked(style: Style, tone: Tone, mark: char, text: String) -> String {
    format!("{} {}\n", style.paint(tone, mark), style.paint(Tone::Normal, text))
}

/// `labels` says who labelled the cases.
pub fn totals(style: Style, score: &Score, cases: usize, labels: &str) -> String {
    let share = |share: Option<f64>, part: usize, whole: usize, noun: &str| {
        let percent = share.map_or("n/a".to_owned(), |share| format!("{:.0}%", share * 100.0));
        format!("{percent} ({part} of {})", counted(whole, noun))
    };
    let tokens = match (score.tokens, score.unknown_calls) {
        (tokens, 0) => tokens.to_string(),
        (0, _) => "unknown".to_owned(),
        (tokens, _) => format!("{tokens} and an unknown number more"),
    };
    let cost = match score.dollars > 0.0 {
        true => format!("${:.2}", score.dollars),
        false => "unknown without `model.prices`".to_owned(),
    };
    let rows = [
        ("Cases", format!("{cases} ({labels}), {} incomplete", score.incomplete)),
        ("Precision", share(score.precision(), score.correct, score.reported, "finding")),
        ("Recall", share(score.recall(), score.found, score.expected, "fault")),
        (
            "False findings",
            format!("{} on {}", score.false_findings, counted(score.clean, "clean change")),
        ),
        (
            "Reproduced",
            share(score.share_reproduced(), score.reproduced, score.reported, "finding"),
        ),
        ("Tokens", tokens),
        ("Time", format!("{:.1} s", score.seconds)),
        ("Cost", cost),
    ];
    table(style, &rows)
}
