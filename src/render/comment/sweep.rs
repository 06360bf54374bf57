//! The result of a sweep, as a comment or as the description of an issue.

use super::{
    Links, Markdown, counted, finding::Findings, markdown::md, record, section, short_list,
};
use crate::{
    domain::{finding::Finding, receipt::Receipt},
    render::{evidence, sweep},
};

/// The title of the issue that a workflow keeps up to date.
pub const ISSUE_TITLE: &str = "Bugs found by atlasbot's sweep";

const MAX_FINDINGS_LISTED: usize = 60;
const MAX_FILES_LISTED: usize = 50;
const MAX_FOLD_BYTES: usize = 4_000;

/// The findings in full come last, since that is where a comment is cut.
pub fn result(links: &Links, receipt: &Receipt) -> Markdown {
    let Some(report) = &receipt.evidence.sweep else { return Markdown::default() };
    let findings = Findings { links, receipt };
    let outcome = Markdown::text(&sweep::outcome(receipt, report));
    let headline = md!("**{}: {}.**", record::badge(receipt.verdict()), outcome);
    let lines = receipt.findings.iter().map(|finding| findings.line(finding));

    let refuted = receipt.refuted.len();
    let refuted = (refuted > 0).then(|| {
        [
            md!("Refuted"),
            md!("{}, by a reproducer that passes or by the verifier", counted(refuted, "claim")),
        ]
    });
    let rows = evidence::rows(receipt).into_iter();
    let rows = rows.map(|row| [Markdown::text(row.label), Markdown::text(&row.result)]);
    let closed = receipt.fixed.iter().map(|closed| {
        md!("{}: {}", Markdown::text(&closed.finding.title), Markdown::text(&closed.reason))
    });
    let skipped = receipt.skipped.iter().map(|file| {
        md!("{} ({})", Markdown::code(&file.path), Markdown::text(&file.reason.to_string()))
    });
    Markdown::blocks([
        Markdown::join([headline, next_step(links, receipt)], " "),
        short_list(lines, MAX_FINDINGS_LISTED),
        record::gaps(receipt),
        Markdown::table([md!("Sweep"), md!("Result")], rows.chain(refuted)),
        fold(md!("Closed"), closed),
        fold(md!("Read"), report.read.iter().map(|file| Markdown::code(&file.path))),
        fold(md!("Still to read"), receipt.unread.iter().map(|path| Markdown::code(path))),
        fold(md!("Skipped"), skipped),
        md!(
            "<sub>Swept {} · {} · run `{}`</sub>",
            links.commit(&receipt.head),
            record::cost(receipt),
            receipt.run
        ),
        section(md!("#### Findings"), findings.all_located(&receipt.findings)),
    ])
}

fn next_step(links: &Links, receipt: &Receipt) -> Markdown {
    let [all, one, dismiss] =
        ["fix", "fix <finding>", "dismiss <finding> <reason>"].map(|it| links.command(it));
    let repair = match receipt.findings.len() {
        0 => Markdown::default(),
        1 => md!("Comment {} to have it fixed, or {}.", all, dismiss),
        _ => md!("Comment {} to have them fixed, {} for one, or {}.", all, one, dismiss),
    };
    let go_on = (!receipt.unread.is_empty()).then(|| md!("The next sweep goes on with the rest."));
    Markdown::join([repair].into_iter().chain(go_on), " ")
}

fn fold(label: Markdown, items: impl ExactSizeIterator<Item = Markdown>) -> Markdown {
    let label = md!("{} ({})", label, items.len());
    Markdown::fold(&label, &short_list(items, MAX_FILES_LISTED).cut(MAX_FOLD_BYTES))
}

/// Tells those who follow the issue about `new` findings, since an edit notifies nobody.
pub fn news(links: &Links, receipt: &Receipt, new: &[&Finding]) -> Markdown {
    let lines = new.iter().map(|finding| Findings { links, receipt }.line(finding));
    Markdown::blocks([
        md!(
            "**The sweep has proven {}.** The description above has the details.",
            counted(new.len(), "more bug")
        ),
        short_list(lines, MAX_FINDINGS_LISTED),
    ])
}

pub fn not_on_a_pull_request(links: &Links) -> Markdown {
    md!(
        "**A sweep reads the default branch, so it works only on an issue.** Comment {} on one, or \
         {} here to have this pull request read.",
        links.command("sweep"),
        links.command("review")
    )
}

pub fn nothing_to_fix(links: &Links) -> Markdown {
    md!(
        "**The sweep has no open finding here.** To look again, comment {}. For another change, \
         comment {}.",
        links.command("sweep"),
        links.command("atlas <request>")
    )
}

pub fn bad_paths(links: &Links, why: &str) -> Markdown {
    md!(
        "**Nothing was swept: {}.** Give files, folders or globs of the default branch. To ask for \
         a change, comment {}.",
        Markdown::text(why),
        links.command("atlas <request>")
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{
        finding::{Gap, Lens, Proof, Severity, Source},
        receipt::RunKind,
        reproduction::{Reproducer, Trial, TrialOutcome},
        sweep::report::{ReadFile, SweepReport},
        testing::{receipt, sha},
    };

    #[test]
    fn a_sweep_that_found_a_bug_and_has_more_to_read() {
        let (path, content) = ("test_first.py".into(), "assert page([7], 1) == [7]\n".into());
        let head = "fails: assert [] == [7]".into();
        let bug = Finding {
            source: Source::Critic,
            proof: Some(Proof::Reproduced),
            reproducer: Some(Reproducer { path, content, ..Reproducer::default() }),
            trial: Some(Trial { outcome: TrialOutcome::Reproduced, head, base: None }),
            upheld: Some("The docstring says that pages start at 1.".into()),
            ..Finding::floor("correctness", Lens::Correctness, Severity::High, "")
        };
        let bug = bug.at("paging.py", Some(2)).saying("The first page is skipped", "Ask @all.");
        let read =
            vec![ReadFile { path: "paging.py".into(), blob: sha('c'), risk: Default::default() }];
        let mut receipt = Receipt {
            findings: vec![bug],
            unread: vec!["cart.py".into()],
            gaps: vec![Gap::new("The sweep has yet to cover 1 file.")],
            ..receipt(RunKind::Sweep)
        };
        receipt.evidence.sweep =
            Some(SweepReport { files: 2, read, unproven: 2, ..SweepReport::default() });
        let links = Links { name: "atlasbot".into(), url: "https://github.com/acme/shop".into() };
        insta::assert_snapshot!("result", result(&links, &receipt).as_str());
    }
}
