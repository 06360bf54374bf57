//! Ties a finding to the code that it is about, and finds that code again after a push.

use std::{ops::RangeInclusive, sync::LazyLock};

use regex::Regex;

use crate::domain::{
    credentials::scrub,
    diff::FileDiff,
    finding::{Finding, Side},
    text::{one_line, pattern},
};

/// The most lines of code that a finding quotes.
const QUOTED_LINES: usize = 8;

/// Matches the line numbers and signs that a model copies when it quotes a numbered diff.
static GUTTER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(?:\d+ [+ ]|[+-])"));

type Lines = RangeInclusive<u32>;

/// Numbered lines of one version of a file.
struct Listing<'a>(Vec<(u32, &'a str)>);

/// One file as the change leaves it, with the lines that the change removed from it.
pub struct Code<'a> {
    kept: Listing<'a>,
    removed: Listing<'a>,
    first_added: Option<u32>,
}

impl<'a> Code<'a> {
    pub fn new(text: &'a str, diff: Option<&'a FileDiff>) -> Self {
        Self {
            kept: Listing((1..).zip(text.lines()).collect()),
            removed: Listing(diff.into_iter().flat_map(FileDiff::removed).collect()),
            first_added: diff.and_then(|diff| diff.added().next()).map(|(line, _)| line),
        }
    }

    /// Uses a critic's quote to correct its line numbers, then quotes the code that is really
    /// there. The suggestion is kept only if it is certain which lines it replaces.
    pub fn pin(&self, mut finding: Finding) -> Finding {
        let claimed = finding.line.map(|line| line..=finding.end_line.unwrap_or(line));
        let quote = finding.quote.take().filter(|quote| !quote.trim().is_empty());
        let near = finding.line.or(self.first_added).unwrap_or(1);
        let found = quote.as_deref().and_then(|quote| self.search(quote, near));
        let exists = |lines: &Lines| self.kept.text(lines).is_some();

        let (side, lines, exact) = match (found, claimed) {
            (Some((Side::New, found)), Some(claimed))
                if claimed.contains(found.start()) && exists(&claimed) =>
            {
                let exact = claimed.contains(found.end());
                (Side::New, Some(claimed), exact)
            }
            (Some((side, found)), claimed) => {
                let whole = self.side(side).text(&found).as_deref().map(one_line);
                let exact = side == Side::New
                    && whole == quote.as_deref().map(one_line)
                    && claimed.is_none_or(|claimed| claimed.count() == found.clone().count());
                (side, Some(found), exact)
            }
            (None, Some(claimed)) if exists(&claimed) => {
                (Side::New, Some(claimed), quote.is_none())
            }
            (None, claimed) => {
                let first = claimed.map(|claimed| *claimed.start()..=*claimed.start());
                let deleted = self.kept.0.is_empty();
                let side = if deleted { Side::Old } else { Side::New };
                (side, first.filter(|first| self.side(side).text(first).is_some()), false)
            }
        };
        let code = lines.as_ref().and_then(|lines| self.side(side).text(lines));
        Finding {
            side,
            line: lines.as_ref().map(|lines| *lines.start()),
            end_line: lines.filter(|lines| lines.start() < lines.end()).map(|lines| *lines.end()),
            quote: code.filter(|code| !code.trim().is_empty()).map(|code| excerpt(&code)),
            suggestion: finding.suggestion.take().filter(|_| exact),
            ..finding
        }
    }

    /// Moves an earlier finding to where its code is now, and returns whether that code still
    /// exists. `since` is the file's diff since the finding was made, if that is known.
    pub fn follow(&self, finding: &mut Finding, since: Option<&FileDiff>) -> bool {
        let Some(line) = finding.line else { return true };
        let since = since.filter(|_| finding.side == Side::New);
        let near = since.map_or(line, |diff| shifted(line, diff));
        let found = finding.quote.as_deref().map(|quote| {
            let found = self.side(finding.side).find(quote, near, |line, quoted| line == quoted)?;
            // An identical but unchanged line elsewhere, such as another `return None`, is not a
            // match.
            let is_twin = since.is_some_and(|diff| {
                diff.removed().any(|(number, _)| number == line)
                    && !diff.added().any(|(number, _)| found.contains(&number))
            });
            (!is_twin).then_some(*found.start())
        });
        let now = found.flatten().unwrap_or(near);
        finding.line = Some(now);
        finding.end_line = finding.end_line.map(|end| now.saturating_add(end.saturating_sub(line)));
        if since.is_some() {
            finding.suggestion = None;
        }
        found != Some(None)
    }

    /// The whole file with a finding's suggestion applied.
    pub fn with_suggestion(&self, finding: &Finding) -> Option<String> {
        let (first, suggestion) = (finding.line?, finding.suggestion.as_deref()?);
        let replaced = first..=finding.end_line.unwrap_or(first);
        let lines = self.kept.0.iter().filter_map(|&(number, text)| match number {
            _ if number == first => Some(suggestion),
            _ if replaced.contains(&number) => None,
            _ => Some(text),
        });
        Some(lines.flat_map(|line| [line, "\n"]).collect())
    }

    fn side(&self, side: Side) -> &Listing<'a> {
        match side {
            Side::New => &self.kept,
            Side::Old => &self.removed,
        }
    }

    fn search(&self, quote: &str, near: u32) -> Option<(Side, Lines)> {
        let bare = GUTTER.replace_all(quote, "");
        let attempts = [Side::New, Side::Old].map(|side| [(side, quote), (side, bare.as_ref())]);
        attempts.into_iter().flatten().find_map(|(side, quote)| {
            Some((side, self.side(side).find(quote, near, |line, quoted| line.contains(quoted))?))
        })
    }
}

impl Listing<'_> {
    /// Finds the match of `quote` that is nearest to line `near`, ignoring spacing and blank lines.
    fn find(&self, quote: &str, near: u32, matches: fn(&str, &str) -> bool) -> Option<Lines> {
        let wanted: Vec<_> = quote.lines().map(one_line).filter(|line| !line.is_empty()).collect();
        let lines = self.0.iter().map(|&(number, text)| (number, one_line(&scrub(text))));
        let lines: Vec<_> = lines.filter(|(_, text)| !text.is_empty()).collect();
        let found = lines.windows(wanted.len().max(1)).filter(|window| {
            !wanted.is_empty()
                && window.iter().zip(&wanted).all(|((_, line), quoted)| matches(line, quoted))
        });
        let found = found.map(|window| window[0].0..=window[window.len() - 1].0);
        found.min_by_key(|lines| lines.start().abs_diff(near))
    }

    /// The text of these lines, if all of them are here.
    fn text(&self, lines: &Lines) -> Option<String> {
        let inside = self.0.iter().filter(|(number, _)| lines.contains(number));
        let inside: Vec<_> = inside.map(|(_, text)| *text).collect();
        (!inside.is_empty() && inside.len() == lines.clone().count()).then(|| inside.join("\n"))
    }
}

/// The number of an old line after `diff`. A removed line is placed by its unchanged neighbours.
fn shifted(line: u32, diff: &FileDiff) -> u32 {
    let unchanged = diff.lines().filter_map(|line| line.old.zip(line.new));
    let before = unchanged.take_while(|&(old, _)| old <= line).last();
    before.map_or(line, |(old, new)| new.saturating_add(line - old))
}

fn excerpt(code: &str) -> String {
    code.lines().take(QUOTED_LINES).map(scrub).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use proptest::{option, prelude::*};

    use super::*;
    use crate::domain::{
        diff::{Content, FileStatus, Hunk, Line},
        finding::{Lens, Severity},
        testing::seeded,
    };

    const TEXT: &str =
        "def page(n):\n    start = n * 10\n    return None\n\ndef last():\n    return None\n";

    fn claim(line: Option<u32>, end_line: Option<u32>, quote: Option<&str>) -> Finding {
        let finding = Finding::floor("", Lens::Correctness, Severity::High, "").at("a.py", line);
        Finding { end_line, quote: quote.map(Into::into), suggestion: Some("x".into()), ..finding }
    }

    /// A diff that removes one line from the old file.
    fn removing(number: u32, text: &str) -> FileDiff {
        let lines = vec![Line { old: Some(number), new: None, text: text.into() }];
        let hunks = vec![Hunk { old_start: number, new_start: number, lines }];
        FileDiff {
            path: "a.py".into(),
            status: FileStatus::Modified,
            content: Content::Text,
            hunks,
        }
    }

    #[test]
    fn a_quote_corrects_the_line_and_a_suggestion_never_strays() {
        let diff = removing(9, "    check(n)");
        let code = Code::new(TEXT, Some(&diff));
        for (claimed, expected) in [
            ((Some(2), None, None), (Side::New, Some(2), true)),
            ((Some(5), None, Some("start  = n * 10")), (Side::New, Some(2), true)),
            ((Some(5), None, Some("n * 10")), (Side::New, Some(2), false)),
            ((Some(2), None, Some("n * 10")), (Side::New, Some(2), true)),
            ((None, None, Some("2 +    start = n * 10")), (Side::New, Some(2), false)),
            ((Some(4), Some(5), Some("start = n * 10")), (Side::New, Some(2), false)),
            ((Some(5), None, Some("return None")), (Side::New, Some(6), true)),
            ((Some(1), None, Some("-    check(n)")), (Side::Old, Some(9), false)),
            ((Some(2), None, Some("invented()")), (Side::New, Some(2), false)),
            ((Some(2), Some(99), None), (Side::New, Some(2), false)),
            ((Some(99), None, None), (Side::New, None, false)),
        ] {
            let pinned = code.pin(claim(claimed.0, claimed.1, claimed.2));
            assert_eq!(
                (pinned.side, pinned.line, pinned.suggestion.is_some()),
                expected,
                "{claimed:?}"
            );
        }
    }

    #[test]
    fn a_twin_does_not_keep_a_finding_alive() {
        let mut finding = Code::new(TEXT, None).pin(claim(Some(3), None, None));
        let after = TEXT.replacen("    return None\n", "", 1);
        let since = removing(3, "    return None");
        assert!(!Code::new(&after, None).follow(&mut finding, Some(&since)));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_pinned_finding_is_on_a_real_line_and_moves_with_it(
            line in option::of(1..9u32),
            length in option::of(1..4u32),
            quote in option::of("(start|page|last| |\n|\\+|é){0,4}"),
            inserted in 0..50u32,
        ) {
            let end_line = line.zip(length).map(|(line, length)| line + length);
            let mut pinned = Code::new(TEXT, None).pin(claim(line, end_line, quote.as_deref()));
            prop_assert!(pinned.end_line.or(pinned.line).is_none_or(|line| line <= 6));

            let is_unique = pinned.quote.as_ref().is_some_and(|quote| {
                TEXT.matches(quote.as_str()).count() == 1 && !quote.starts_with('\n')
            });
            let expected = pinned.line.map(|line| line + inserted);
            let pushed = "# new\n".repeat(inserted as usize) + TEXT;
            prop_assert!(Code::new(&pushed, None).follow(&mut pinned, None));
            prop_assert!(!is_unique || pinned.line == expected);
        }
    }
}
