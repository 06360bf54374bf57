//! Values and strategies that unit tests share.

use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};

use super::{
    finding::{Finding, Lens, Proof, Severity, Source},
    id::{RunId, Sha},
    receipt::{Receipt, RunKind},
};

/// The same cases on every run. `PROPTEST_CASES` asks for more of them.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(0xA71A5), failure_persistence: None, ..Config::default() }
}

/// The commit whose name is `digit` forty times.
pub fn sha(digit: char) -> Sha {
    String::from_iter([digit; 40]).parse().unwrap()
}

/// A clean receipt for the change from `sha('a')` to `sha('b')`.
pub fn receipt(kind: RunKind) -> Receipt {
    let began = "2026-01-01T00:00:00Z".parse().unwrap();
    Receipt::blank(RunId::new(began, 1), kind, [sha('a'), sha('b')], began)
}

pub fn any_finding() -> impl Strategy<Value = Finding> {
    let severity = select(&[Severity::Low, Severity::Medium, Severity::High, Severity::Critical]);
    let origin = select(&[
        (Source::Floor, None),
        (Source::Critic, None),
        (Source::Critic, Some(Proof::Reproduced)),
    ]);
    (severity, origin, "[ab]", 1..20u32, "(off|by|one|leak)( (in|loop|page)){0,2}").prop_map(
        |(severity, (source, proof), path, line, title)| {
            let subject = format!("{path} {line} {title}");
            let finding = Finding::floor("rule", Lens::Correctness, severity, &subject);
            Finding { source, proof, ..finding.at(path, Some(line)).saying(title, "") }
        },
    )
}
