//! Finds the line of a tool's output that says what went wrong.

use std::sync::LazyLock;

use regex::Regex;

use crate::domain::text::{pattern, shortened, without_colour};

/// The most characters of a root error.
const MAX_LENGTH: usize = 300;

/// What tools put in front of every line of an error.
static MARGIN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(E\s+|npm (error|ERR!)\s*|\[ERROR\]\s*|➤ YN\d+:[\s│]*|[│×]\s*|\[cause\]: )")
});

/// Warnings, stack frames, and closing lines that say only that something failed.
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?ix) ^\W*$ | ^\W*(npm\ )?(warn(ing)?|notice|note|hint|help|info|deprecation)\b
        | ^at\ | ^File\ " | ^Node\.js\ v | ^(code|errno|syscall|path|command\ sh)\b[^:]*$
        | complete\ log\ of\ this\ run | subprocess-exited-with-error | metadata-generation-failed
        | did\ not\ run\ successfully | see\ above | could\ not\ compile | aborting\ due\ to
        | ELIFECYCLE | ^(error\ )?command\ failed(\ with|$) | failed\ with\ errors | \[Help\ \d\]$
        | re-run\ maven | full\ stack\ trace | more\ information\ about | COMPILATION\ ERROR
        | configuring\ incomplete | ^g?make(\[\d+\])?:\ (\*\*\*\ \[|leaving) | ^FAIL\b
        | ^(error:\ )?usage: | ^exit\ (status|code) | CalledProcessError | ^error:\ (test|command\ .*)\ failed"#,
    )
});

/// Where the cause stands among the lines that match a sign.
#[derive(Clone, Copy)]
enum Place {
    First,
    Last,
    /// The line after the last match, which is only a heading.
    Below,
    /// The first match, with the line that continues it.
    FirstAndNext,
}

/// The signs of a cause, the most telling first.
static SIGNS: LazyLock<Vec<(Regex, Place)>> = LazyLock::new(|| {
    let signs = [
        // A compiler's first error causes the later ones.
        (r"^\S+:\d+(:\d+)?: (fatal )?error\b|^error\[E\d+\]|^\S+\.java:\[\d+", Place::First),
        (r"^\S+\.go:\d+:\d+: |^\S+\(\d+,\d+\): error |^\S*ld: cannot find", Place::First),
        (r"^CMake Error.*:$", Place::FirstAndNext),
        (r"^(thread .* )?panicked at .*:$", Place::Below),
        (r"^(Caused by: )?([\w$]+\.)*\w*(Error|Exception)( \[\w+\])?: \S", Place::Last),
        (r"^([a-z_]\w*\.)+([A-Z]\w+|\w*error|timeout): \S|^Failed: ", Place::Last),
        (r"^assert\b", Place::Last),
        (r"^(\S*sh|env|\S+\.sh|g?make\S*): .*(not found|No such file|denied)", Place::First),
        (r"^╰─▶|^Caused by: \S", Place::Last),
        (r"^Caused by:$", Place::Below),
        (r"^(ERROR: )?No matching distribution|^Because |requires a different Python", Place::Last),
        (r"ERR_PNPM_\w+|^(notarget|404|ERESOLVE|network|engine|enoent) +\w", Place::First),
        (r"^request to |^Failed to execute goal|^go: \S+: |^panic: ", Place::First),
        (r"(?i)^(\S+: )?(error|fatal)\b", Place::First),
        (r"(?i)\b(error|cannot|could not|couldn't|unable to|not found|no such)\b", Place::First),
        (r"^Missing ", Place::First),
    ];
    signs.map(|(sign, place)| (pattern(sign), place)).into()
});

/// The line of `output` that holds the root error. Where none stands out, it is the last line
/// that says anything.
pub fn root_error(output: &str) -> String {
    let output = without_colour(output);
    // pytest marks the error's own lines, and the others quote source code.
    let is_marked = |line: &str| line.starts_with("E  ");
    let has_marks = output.lines().any(is_marked);
    let all = output.split(['\n', '\r']).filter(|line| !has_marks || is_marked(line));
    let all = all.map(|line| without_margin(line.trim())).filter(|line| !line.is_empty());
    let all: Vec<_> = all.map(|line| line.trim_end_matches(" -> [Help 1]")).collect();
    let lines: Vec<_> = all.iter().copied().filter(|line| !NOISE.is_match(line)).collect();

    let found = SIGNS.iter().find_map(|(sign, place)| find(&lines, sign, *place));
    let plain = if has_marks { lines.first() } else { lines.last() };
    let line = found.or_else(|| plain.or(all.last()).map(|line| (*line).to_owned()));
    shortened(line.unwrap_or_default().trim_start_matches(['╰', '─', '▶', ' ']), MAX_LENGTH)
}

/// The lines of `path` that `output` refers to, as `path:12` or `"path", line 12`, the last first.
pub fn lines_in<'a>(output: &'a str, path: &'a str) -> impl Iterator<Item = u32> + 'a {
    output.rmatch_indices(path).filter_map(move |(at, _)| {
        if output[..at].ends_with(|c: char| c.is_alphanumeric() || "_-.".contains(c)) {
            return None;
        }
        let rest = &output[at + path.len()..];
        let rest = rest.strip_prefix(':').or_else(|| rest.strip_prefix("\", line "))?;
        rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    })
}

fn find(lines: &[&str], sign: &Regex, place: Place) -> Option<String> {
    let mut matches = (0..lines.len()).filter(|at| sign.is_match(lines[*at]));
    match place {
        Place::First => Some(lines[matches.next()?].to_owned()),
        Place::Last => Some(lines[matches.next_back()?].to_owned()),
        Place::Below => lines.get(matches.next_back()? + 1).map(|line| (*line).to_owned()),
        Place::FirstAndNext => {
            let at = matches.next()?;
            Some(lines[at..lines.len().min(at + 2)].join(" "))
        }
    }
}

fn without_margin(line: &str) -> &str {
    MARGIN.find(line).map_or(line, |margin| &line[margin.end()..])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::testing::{seeded, soup};

    /// Each output follows a line that gives its cause after `=> `.
    const SAMPLES: &str = include_str!("cause_samples.txt");

    #[test]
    fn each_tools_cause_is_found() {
        for sample in SAMPLES.split("=> ").skip(1) {
            let (expected, output) = sample.split_once('\n').unwrap();
            assert_eq!(root_error(output), expected, "{output}");
        }
    }

    #[test]
    fn colours_and_silence_are_no_cause() {
        assert_eq!(root_error("\x1b[31merror\x1b[0m: no space\r\ndone\n"), "error: no space");
        assert_eq!(root_error(" \n"), "");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_root_error_is_one_short_line(
            output in soup("\n¦\r¦E  ¦Caused by:¦CMake Error:¦npm error ¦╰─▶¦é¦OSError: x", 400),
        ) {
            let line = root_error(&output);
            prop_assert!(!line.contains(['\n', '\r']) && line.chars().count() <= MAX_LENGTH + 1);
        }
    }
}
