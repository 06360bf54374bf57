//! Diffs and findings, written out for a model to read and cite.

use std::fmt::{self, Display};

use super::fence::scrub_in_place;
use crate::domain::{
    diff::{Content, FileDiff, FileStatus},
    evidence::hold::Unrun,
    finding::Finding,
};

/// How much of a batch one file takes.
pub fn listed_bytes(file: &FileDiff) -> usize {
    Numbered(file).to_string().len()
}

pub fn diff(files: &[&FileDiff]) -> String {
    files.iter().map(|file| Numbered(file).to_string()).collect()
}

/// Describes a finding in one line, which is enough to recognise it again.
pub fn headline(finding: &Finding) -> String {
    let place = finding.location().map(|place| format!(" {place}")).unwrap_or_default();
    format!("{}{place}: {}", finding.severity, finding.title)
}

/// Names some lines that no test runs, and their function.
pub fn stretch(Unrun { path, function, lines, .. }: &Unrun) -> Option<String> {
    let (first, last) = (lines.first()?, lines.last()?);
    let end = if first == last { String::new() } else { format!("-{last}") };
    Some(format!("{path}:{first}{end} {function}"))
}

/// Everything that is known about a finding, the longest parts last.
pub fn details(finding: &Finding) -> String {
    let mut text = format!("{}\n{}\n", headline(finding), finding.body);
    let mut add = |label: &str, part: Option<&String>| {
        if let Some(part) = part {
            text.extend([label, ":\n", part.trim_end(), "\n"]);
        }
    };
    for duplicate in &finding.duplicates {
        add(&format!("Also reported as \"{}\"", duplicate.title), Some(&duplicate.body));
    }
    add("The code in question", finding.quote.as_ref());
    add("Suggested replacement", finding.suggestion.as_ref());
    if let Some(reproducer) = &finding.reproducer {
        add(&format!("Reproducer {}", reproducer.path), Some(&reproducer.content));
        add("The reproducer's result", finding.trial.as_ref().map(|trial| &trial.head));
    }
    for test in finding.duplicates.iter().filter_map(|duplicate| duplicate.reproducer.as_ref()) {
        add(&format!("Another reproducer, {}", test.path), Some(&test.content));
    }
    add("Output", finding.output.as_ref());
    text
}

/// A file's diff with each line's number in the new file before it, as models miscount from `@@`.
struct Numbered<'a>(&'a FileDiff);

impl Display for Numbered<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(file) = self;
        write!(f, "=== {}", file.path.replace('\n', "\\n"))?;
        match &file.status {
            FileStatus::Modified => {}
            FileStatus::Added => write!(f, " (new)")?,
            FileStatus::Deleted => write!(f, " (deleted)")?,
            FileStatus::Renamed { from } => write!(f, " (was {})", from.replace('\n', "\\n"))?,
        }
        f.write_str(match file.content {
            Content::Text if file.hunks.is_empty() => " (no line changed)\n",
            Content::Text => "\n",
            Content::Sample => " (a sample of a large data file)\n",
            Content::Binary => " (binary)\n",
            Content::Oversized => " (too large to show)\n",
            Content::Symlink => " (symbolic link)\n",
            Content::Submodule => " (submodule)\n",
        })?;
        for (index, hunk) in file.hunks.iter().enumerate() {
            if index > 0 {
                writeln!(f, "...")?;
            }
            let texts: Vec<_> = hunk.lines.iter().map(|line| line.text.as_str()).collect();
            let texts = scrub_in_place(&texts.join("\n"));
            for (line, text) in hunk.lines.iter().zip(texts.split('\n')) {
                if let Some(number) = line.new {
                    write!(f, "{number} ")?;
                }
                writeln!(f, "{}{text}", line.sign())?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::diff::{Hunk, Line};

    #[test]
    fn lines_of_the_new_file_carry_their_numbers() {
        let lines = [(Some(8), Some(9), "a"), (Some(9), None, "b"), (None, Some(10), "c")];
        let lines = lines.map(|(old, new, text)| Line { old, new, text: text.to_owned() });
        let file = FileDiff {
            path: "café.py".to_owned(),
            status: FileStatus::Renamed { from: "old.py".to_owned() },
            content: Content::Text,
            hunks: vec![Hunk { old_start: 8, new_start: 9, lines: lines.to_vec() }],
        };
        assert_eq!(diff(&[&file]), "=== café.py (was old.py)\n9  a\n-b\n10 +c\n");
    }
}
