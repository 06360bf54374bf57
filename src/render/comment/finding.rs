//! One finding: as a line in a list, or in full with its proof.

use std::path::Path;

use super::{Links, Markdown, markdown::md};
use crate::{
    domain::{
        finding::{Finding, Side, Source},
        receipt::Receipt,
        reproduction::{Reproducer, Trial},
    },
    render::reproduction,
};

const MAX_OUTPUT_BYTES: usize = 4_000;
const MAX_REPRODUCER_BYTES: usize = 5_000;

/// Writes findings with links into the commits that a receipt is about.
#[derive(Clone, Copy)]
pub struct Findings<'a> {
    pub links: &'a Links,
    pub receipt: &'a Receipt,
}

/// Whether a finding's suggestion gets GitHub's button.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Suggestion {
    Button,
    Plain,
}

impl Findings<'_> {
    pub(super) fn line(self, finding: &Finding) -> Markdown {
        let title = md!("**{}** {}", finding.severity, Markdown::text(&finding.title));
        let proof = reproduction::label(finding).map(Markdown::text).unwrap_or_default();
        Markdown::join([title, self.location(finding), proof, md!("`{}`", finding.id)], " · ")
    }

    /// Writes a finding in full with its location, for a comment that is not on the finding's line.
    pub(super) fn located(self, finding: &Finding) -> Markdown {
        self.full(finding, self.location(finding), Suggestion::Plain)
    }

    pub(super) fn all_located<'f>(
        self,
        findings: impl IntoIterator<Item = &'f Finding>,
    ) -> Markdown {
        Markdown::join(findings.into_iter().map(|finding| self.located(finding)), "\n\n---\n\n")
    }

    pub(super) fn full(self, finding: &Finding, location: Markdown, style: Suggestion) -> Markdown {
        let title = md!("**{}** · {}", finding.severity, Markdown::text(&finding.title));
        let output = finding.output.as_deref().filter(|output| !output.trim().is_empty());
        let output = output.map(|output| Markdown::fence("text", output).cut(MAX_OUTPUT_BYTES));
        let output = output.unwrap_or_default();
        let output = match finding.surviving_edit() {
            Some(edit) => Markdown::blocks([
                md!("This edit would pass your tests:"),
                Markdown::fence("diff", edit),
            ]),
            None => Markdown::fold(&md!("Output"), &output),
        };
        let proof = finding.proof.and(finding.reproducer.as_ref());
        let lines = reproduction::three_lines(finding).into_iter().flatten();
        let lines = lines
            .map(|(label, text)| md!("**{}:** {}", Markdown::text(label), Markdown::text(&text)));
        let sentence = |text: Option<String>| Markdown::long_text(&text.unwrap_or_default());
        Markdown::blocks([
            Markdown::join([title, location], " · "),
            Markdown::list(lines),
            Markdown::prose(&finding.body),
            sentence(reproduction::caveat(finding)),
            suggestion(finding, style),
            sentence(reproduction::suggestion_result(finding)),
            output,
            proof.map(|test| folded_test(test, finding.trial.as_ref())).unwrap_or_default(),
            other_reports(finding),
            md!("<sub>{} · `{}`</sub>", origin(finding), finding.id),
        ])
    }

    pub(super) fn location(self, finding: &Finding) -> Markdown {
        let Some(path) = &finding.path else { return Markdown::default() };
        let commit = match finding.side {
            Side::Old => &self.receipt.base,
            Side::New => self.receipt.examined(),
        };
        let url = self.links.file_url(commit, path);
        let (label, url) = match (finding.line.filter(|line| *line > 0), finding.end_line) {
            (Some(first), Some(last)) if last > first => {
                (format!("{path}:{first}-{last}"), format!("{url}#L{first}-L{last}"))
            }
            (Some(line), _) => (format!("{path}:{line}"), format!("{url}#L{line}")),
            (None, _) => (path.clone(), url),
        };
        Markdown::link(&Markdown::code(&label), &url)
    }
}

fn suggestion(finding: &Finding, style: Suggestion) -> Markdown {
    let Some(text) = &finding.suggestion else { return Markdown::default() };
    match Markdown::suggestion(text) {
        Some(button) if style == Suggestion::Button => button,
        _ => {
            let code = Markdown::fence(language(finding.path.as_deref().unwrap_or_default()), text);
            Markdown::fold(&md!("Proposed replacement"), &code.cut(MAX_OUTPUT_BYTES))
        }
    }
}

/// Shows the reproducer with its results. Readers need the test itself, since what it expects is
/// still only the critic's claim.
fn folded_test(test: &Reproducer, trial: Option<&Trial>) -> Markdown {
    let file = Markdown::fence(language(&test.path), &test.content).cut(MAX_REPRODUCER_BYTES);
    // A sweep has no change, and so only one result.
    if let Some(Trial { head, base: None, .. }) = trial {
        let result = Markdown::fence("text", head).cut(MAX_OUTPUT_BYTES);
        let content = Markdown::blocks([Markdown::code(&test.path), file, result]);
        return Markdown::fold(&md!("Reproduced: this test fails"), &content);
    }
    let results = trial.into_iter().flat_map(|trial| {
        let without = trial.base.iter().map(|base| [md!("Without it"), Markdown::text(base)]);
        [[md!("With this change"), Markdown::text(&trial.head)]].into_iter().chain(without)
    });
    let content = Markdown::blocks([
        Markdown::table([md!("Run"), md!("Result")], results),
        Markdown::code(&test.path),
        file,
    ]);
    Markdown::fold(&md!("Reproduced: this test fails with the change"), &content)
}

fn other_reports(finding: &Finding) -> Markdown {
    let accounts =
        finding.duplicates.iter().map(|it| if it.body.is_empty() { &it.title } else { &it.body });
    let accounts = accounts.filter(|text| **text != finding.body).map(|text| Markdown::text(text));
    Markdown::fold(&md!("Also reported on this line"), &Markdown::list(accounts))
}

fn origin(finding: &Finding) -> Markdown {
    let lens = Markdown::text(&finding.lens.to_string().to_lowercase());
    match (finding.source, reproduction::label(finding), finding.votes.len()) {
        (Source::Floor, ..) => md!("{} · check {}", lens, Markdown::code(&finding.rule)),
        (Source::Critic, Some(label), _) => md!("{} · {}", lens, Markdown::text(label)),
        (Source::Critic, None, 0 | 1) => md!("{} · one model critic, without proof", lens),
        (Source::Critic, None, votes) => md!("{} · {} model critics, without proof", lens, votes),
    }
}

/// The language for a code fence. GitHub accepts a file extension as one.
fn language(path: &str) -> &str {
    Path::new(path).extension().and_then(|extension| extension.to_str()).unwrap_or_default()
}
