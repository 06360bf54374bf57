//! Values and strategies that unit tests share.

use proptest::{
    collection::vec,
    option,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};

use super::{
    diff::{Hunk, Line},
    finding::{Finding, Lens, Proof, Severity, Source},
    id::{RunId, Sha},
    receipt::{Receipt, RunKind, SCHEMA},
    reproduction::{IntentRuling, Observed, Reproducer, Shows, Trial, TrialOutcome},
    verdict::Status,
};

/// Makes every run use the same cases. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` override it.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(0xA71A5), failure_persistence: None, ..Config::default() }
}

/// Generates text from up to `most` of a grammar's `tokens`, which are separated by `¦`. Odd spaces
/// and wide characters are mixed in, and some texts are cut short.
pub fn soup(tokens: &'static str, most: usize) -> impl Strategy<Value = String> {
    const ODD: &[&str] = &[
        " ", "\t", "\n", "\r\n", "\r", "\u{a0}", "\u{3000}", "\u{feff}", "\u{200b}", "é", "機",
        "👍",
    ];
    let piece = prop_oneof![
        20 => select(Vec::from_iter(tokens.split('¦'))).prop_map(String::from),
        3 => select(ODD).prop_map(String::from),
        1 => any::<char>().prop_map(String::from),
    ];
    (vec(piece, 0..=most), option::weighted(0.2, any::<Index>())).prop_map(|(pieces, cut)| {
        let text = pieces.concat();
        cut.map_or(&*text, |cut| beginning(&text, cut)).to_owned()
    })
}

/// `text` cut off before its last character, or earlier.
pub fn beginning(text: &str, cut: Index) -> &str {
    &text[..text.floor_char_boundary(cut.index(text.len().max(1)))]
}

/// The commit whose name is `digit` forty times.
pub fn sha(digit: char) -> Sha {
    String::from_iter([digit; 40]).parse().unwrap()
}

/// A clean receipt for the change from `sha('a')` to `sha('b')`.
pub fn receipt(kind: RunKind) -> Receipt {
    let began = "2026-01-01T00:00:00Z".parse().unwrap();
    Receipt {
        schema: SCHEMA,
        run: RunId::new(began, 1),
        kind,
        status: Status::Verified,
        policy_commit: sha('a'),
        base: sha('a'),
        head: sha('b'),
        candidate: None,
        passes: 0,
        nodes: Vec::new(),
        gaps: Vec::new(),
        findings: Vec::new(),
        refuted: Vec::new(),
        fixed: Vec::new(),
        dismissed: Vec::new(),
        dropped: 0,
        left_out: Vec::new(),
        skipped: Vec::new(),
        unread: Vec::new(),
        since: None,
        request: Default::default(),
        targets: Vec::new(),
        assumptions: Vec::new(),
        summary: None,
        overview: None,
        unfinished: None,
        stats: Default::default(),
        triage: Default::default(),
        evidence: Default::default(),
        policy: Default::default(),
        sandbox: None,
        models: Vec::new(),
        skills: Default::default(),
        spend: Default::default(),
        started: began,
        finished: began,
        version: env!("CARGO_PKG_VERSION").to_owned(),
    }
}

/// A hunk within the first 40 lines of a file, whose own lines look like those of a patch.
pub fn any_hunk() -> impl Strategy<Value = Hunk> {
    let text = soup("@@ -1,90 +1,90 @@¦+¦-¦code", 3).prop_map(|text| text.replace('\n', ""));
    (1..30u32, 1..30u32, vec((select(&[' ', '+', '-']), text), 1..10)).prop_map(
        |(old_start, new_start, lines)| {
            let (mut old, mut new) = (old_start.., new_start..);
            let line = |(sign, text)| Line {
                old: if sign == '+' { None } else { old.next() },
                new: if sign == '-' { None } else { new.next() },
                text,
            };
            Hunk { old_start, new_start, lines: lines.into_iter().map(line).collect() }
        },
    )
}

pub fn any_finding() -> impl Strategy<Value = Finding> {
    let severity = select(&[Severity::Low, Severity::Medium, Severity::High, Severity::Critical]);
    let origin = select(&[
        (Source::Floor, None, false),
        (Source::Critic, None, false),
        (Source::Critic, Some(Shows::Regression), false),
        (Source::Critic, Some(Shows::Regression), true),
        (Source::Critic, Some(Shows::UnmetExpectation), false),
    ]);
    (severity, origin, "[ab]", 1..20u32, "(off|by|one|leak)( (in|loop|page)){0,2}").prop_map(
        |(severity, (source, shows, is_intended), path, line, title)| {
            let subject = format!("{path} {line} {title}");
            let finding = Finding::floor("rule", Lens::Correctness, severity, &subject);
            let finding = if is_intended { intended(finding) } else { finding };
            let proof = shows.map(|_| Proof::Reproduced);
            Finding { source, proof, shows, ..finding.at(path, Some(line)).saying(title, "") }
        },
    )
}

/// `finding` as a critic's, with a `test` in `test_it.py` that ends in `failure` with the change.
pub fn reproduced(finding: Finding, test: &str, failure: &str, base: Observed) -> Finding {
    let (head, base) = (Observed::Fails(failure).to_string(), Some(base.to_string()));
    let trial = Trial { outcome: TrialOutcome::Reproduced, head, base };
    let (path, content) = ("test_it.py".to_owned(), test.to_owned());
    Finding {
        source: Source::Critic,
        proof: Some(Proof::Reproduced),
        reproducer: Some(Reproducer { path, content, ..Reproducer::default() }),
        shows: trial.shows(),
        trial: Some(trial),
        ..finding
    }
}

pub fn intended(finding: Finding) -> Finding {
    let reason = "The title says “count pages from 0”.".to_owned();
    let ruling = IntentRuling { intended: true, reason, purpose: String::new() };
    Finding { intent: Some(ruling), ..finding }
}
