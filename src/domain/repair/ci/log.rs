//! Keeps the part of a job's log that explains its failure, in bounded memory however long it is.

use std::{
    collections::{BTreeMap, VecDeque},
    mem,
    sync::LazyLock,
};

use regex::Regex;

use crate::domain::{
    credentials::REDACTED,
    text::{misleads, pattern, shortened, without_colour},
};

/// A line is read up to this many bytes, so that a secret is whole when it is looked for.
const MAX_LINE_BYTES: usize = 4_000;
const SHOWN_CHARS: usize = 300;
/// The most lines, and bytes, that are kept of a step's complaints and again of its end.
const MAX_LINES: usize = 60;
const MAX_BYTES: usize = 4_000;
const LINES_AFTER_A_COMPLAINT: usize = 3;
const MAX_STEPS: usize = 5;

static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u) (?i: \b(error|fatal|panicked|traceback)\b ) | [a-z](Error|Exception)\b | \bFAIL(ED)?\b
        | ^not\ ok | ^E\ \ | ^[\w./-]+\.\w+:\d+:",
    )
});
static HARMLESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)(?i:\bwarn(ing)?\b|\b0 errors?\b)|\bPASS(ED)?\b|^ok |\. ok$"));

/// A secret of no known format, which only its name gives away.
static NAMED_SECRET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) ( \b[A-Z0-9_]*(SECRET|TOKEN|PASSW(OR)?D|_KEY|CREDENTIALS?)[A-Z0-9_]*["']?\ ?[=:]\ ?
        | (?i: (secret|token|passw(or)?d|api[_-]?key|\bsig(nature)?)= | passw(or)?d:\  ) | add-mask(::|\]) )
        ["']?[^\s"'&]{6,}"#,
    )
});

/// One step that failed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FailedStep {
    /// The name that a runner gives a step that has none, such as `Run make test`.
    pub heading: Option<String>,
    pub text: String,
}

/// Reads a log piece by piece.
#[derive(Default)]
pub struct LogReader {
    partial_line: Vec<u8>,
    line_number: usize,
    is_in_private_key: bool,
    step: StepLines,
    failed: Vec<StepLines>,
}

type Line = (usize, String);

#[derive(Default)]
struct StepLines {
    heading: Option<String>,
    /// The first complaints, each with the lines after it. The first error often causes the rest.
    complaints: Vec<Line>,
    context_due: usize,
    /// The lines up to the runner's last error. It is empty if the step did not fail.
    ending: VecDeque<Line>,
    recent: VecDeque<Line>,
}

impl LogReader {
    pub fn read(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            let room = MAX_LINE_BYTES - self.partial_line.len();
            self.partial_line.extend_from_slice(&piece[..piece.len().min(room)]);
            if piece.ends_with(b"\n") {
                self.end_line();
            }
        }
    }

    /// The steps that failed, or else the log's end. `scrub` hides the secrets of known formats.
    pub fn finish(mut self, scrub: impl Fn(&str) -> String) -> Vec<FailedStep> {
        self.end_line();
        let mut last = mem::take(&mut self.step);
        if self.failed.is_empty() && last.ending.is_empty() {
            (last.heading, last.ending) = (None, mem::take(&mut last.recent));
        }
        self.keep(last);
        self.failed.into_iter().map(|step| step.excerpt(&scrub)).collect()
    }

    fn end_line(&mut self) {
        let bytes = mem::take(&mut self.partial_line);
        let raw = String::from_utf8_lossy(&bytes);
        let line = without_colour(without_timestamp(&raw).trim_end());
        let is_key = self.is_in_private_key || line.contains("PRIVATE KEY-----");
        // A key's lines have no spaces, so one that is never closed hides little.
        self.is_in_private_key = is_key && (line.contains("-BEGIN ") || !line.trim().contains(' '));
        if self.is_in_private_key || line.is_empty() || line == "##[endgroup]" {
            return;
        }
        self.line_number += 1;
        if let Some(heading) = line.strip_prefix("##[group]").filter(|it| it.starts_with("Run ")) {
            let next = StepLines { heading: Some(heading.to_owned()), ..StepLines::default() };
            let ended = mem::replace(&mut self.step, next);
            self.keep(ended);
        }
        self.step.add(self.line_number, &line);
    }

    fn keep(&mut self, step: StepLines) {
        if !step.ending.is_empty() && self.failed.len() < MAX_STEPS {
            self.failed.push(step);
        }
    }
}

impl StepLines {
    fn add(&mut self, number: usize, line: &str) {
        let error = line.strip_prefix("##[error]");
        let text = match error {
            Some(message) => format!("Error: {message}"),
            None => line.trim_start_matches("##[group]").to_owned(),
        };
        if self.complaints.len() < MAX_LINES {
            if COMPLAINT.is_match(&text) && !HARMLESS.is_match(&text) {
                self.context_due = 1 + LINES_AFTER_A_COMPLAINT;
            }
            self.complaints.extend((self.context_due > 0).then(|| (number, text.clone())));
            self.context_due = self.context_due.saturating_sub(1);
        }
        self.recent.push_back((number, text));
        if error.is_some() {
            self.ending.append(&mut self.recent);
        }
        for lines in [&mut self.recent, &mut self.ending] {
            lines.drain(..lines.len().saturating_sub(MAX_LINES));
        }
    }

    fn excerpt(self, scrub: &impl Fn(&str) -> String) -> FailedStep {
        let safe = |text: &str| shortened(&without_secrets(text, scrub), SHOWN_CHARS);
        let end = self.ending.back().map_or(0, |(number, _)| *number);
        let complaints = Vec::from_iter(self.complaints.iter().filter(|(at, _)| *at <= end));
        let mut kept = BTreeMap::new();
        for lines in [complaints, self.ending.iter().rev().collect()] {
            let mut bytes = 0;
            let fits = |(_, text): &Line| {
                bytes += text.len();
                bytes <= MAX_BYTES
            };
            kept.extend(lines.into_iter().map(|(at, text)| (*at, safe(text))).take_while(fits));
        }
        let (mut text, mut previous) = (String::new(), None);
        for (number, line) in kept {
            if let Some(left_out @ 1..) = previous.replace(number).map(|it| number - it - 1) {
                text += &format!("[{left_out} more]\n");
            }
            text.extend([line.as_str(), "\n"]);
        }
        FailedStep { heading: self.heading.as_deref().map(safe), text }
    }
}

/// Text of CI's that can be stored and shown: no secrets, and no control characters.
pub fn without_secrets(text: &str, scrub: &impl Fn(&str) -> String) -> String {
    let text = scrub(&text.replace(misleads, ""));
    NAMED_SECRET.replace_all(&text, format!("${{1}}{REDACTED}")).into_owned()
}

/// A runner starts each line with the time, as in `2026-01-02T03:04:05.0000000Z `.
fn without_timestamp(line: &str) -> &str {
    let line = line.trim_start_matches('\u{feff}');
    let (first, rest) = line.split_once(' ').unwrap_or((line.trim_end(), ""));
    if matches!(first.as_bytes(), [b'0'..=b'9', _, _, _, b'-', .., b'Z']) { rest } else { line }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::Index};

    use super::*;
    use crate::domain::{
        credentials::scrub,
        testing::{seeded, soup},
    };

    fn failed_steps(pieces: &[&[u8]]) -> Vec<FailedStep> {
        let mut reader = LogReader::default();
        pieces.iter().for_each(|piece| reader.read(piece));
        reader.finish(scrub)
    }

    #[test]
    fn the_first_complaint_and_the_end_of_the_failed_step_are_kept_and_no_other_step() {
        let noise = "2026-01-02T03:04:05.0000000Z test_error PASSED\n".repeat(2_000);
        let log = format!(
            "\u{feff}2026-01-02T03:04:05.0000000Z ##[group]Run make deps\nerror: retried\n\
             ##[group]Run make test\n{noise}\x1b[31mshop.c:3: boom\x1b[0m\r\n{noise}1 failed\n\
             ##[error]Process completed with exit code 2.\n{noise}Post job cleanup.\n"
        );
        let [step] = &failed_steps(&[log.as_bytes()])[..] else { panic!() };
        assert_eq!(step.heading.as_deref(), Some("Run make test"));
        assert!(step.text.starts_with("shop.c:3: boom\n"), "{}", step.text);
        assert!(step.text.ends_with("1 failed\nError: Process completed with exit code 2.\n"));
        assert!(!step.text.contains("retried") && !step.text.contains("2026"));
    }

    #[test]
    fn secrets_are_hidden_and_code_is_not() {
        let (token, key) = (format!("ghp_{}", "a1B2c3".repeat(6)), "Qk9H".repeat(16));
        let log = format!(
            "{}{token}\n  DEPLOY_TOKEN: hunter2hunter2\nGET /log?sig=hunter2hunter2&a=1\n\
             -----BEGIN PRIVATE KEY-----\n{key}\n-----END PRIVATE KEY-----\ntoken = next(lexer)\n",
            ". ".repeat(140)
        );
        let text = &failed_steps(&[log.as_bytes()])[0].text;
        assert!(["ghp_", "hunter2", "Qk9H"].iter().all(|secret| !text.contains(secret)), "{text}");
        assert!(text.contains("token = next(lexer)"));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_log_reads_alike_wherever_it_is_cut_into_pieces(
            log in soup("##[error]¦##[group]Run ¦error¦\n¦\n¦\x1b[1m¦2026-01-02T03:04:05Z ¦word", 200),
            cut in any::<Index>(),
        ) {
            let (first, second) = log.as_bytes().split_at(cut.index(log.len() + 1));
            let steps = failed_steps(&[first, second]);
            prop_assert!(steps.len() <= MAX_STEPS && steps.iter().all(|it| !it.text.contains(misleads)));
            prop_assert_eq!(steps, failed_steps(&[log.as_bytes()]));
        }
    }
}
