//! The selector on labelled requests, and its overrides.

use std::path::Path;

use super::{Query, Reason, rank};
use crate::{
    domain::policy::Skills as Overrides,
    skills::{
        Catalog, Plugins, Provenance, Settings, Skill,
        files::Files,
        skill::{Header, Place},
    },
};

fn rows(table: &str) -> impl Iterator<Item = (&str, &str)> {
    table.lines().filter(|line| !line.starts_with('#')).map(|line| line.split_once('\t').unwrap())
}

fn skill(name: &str, front_matter: &str) -> Skill {
    let header = Header::parse(&format!("---\n{front_matter}\n---"), name).unwrap();
    Skill {
        header,
        origin: Provenance::Folder { path: name.into() },
        place: Place::Memory(Files::default()),
    }
}

fn built_in() -> Vec<Skill> {
    let library = Catalog::new(Path::new("/nonexistent"), &Settings::default())
        .library(None, &Plugins::default());
    assert_eq!(library.problems, []);
    library.skills().cloned().collect()
}

fn ranked(skills: &[Skill], request: &str, overrides: &Overrides) -> Vec<String> {
    let query = Query::of(&request.parse().unwrap(), Vec::new());
    rank(skills.iter(), &query, overrides)
        .iter()
        .map(|choice| choice.skill.name().to_owned())
        .collect()
}

#[test]
fn the_right_skill_comes_first_and_requests_that_none_fits_get_none() {
    let others = rows(include_str!("../../../tests/skills/library.tsv"));
    let mut skills = built_in();
    skills.extend(
        others.map(|(name, description)| skill(name, &format!("description: {description}"))),
    );

    let (mut fitting, mut missed, mut intruding) = (0, Vec::new(), Vec::new());
    for (expected, request) in rows(include_str!("../../../tests/skills/requests.tsv")) {
        let first = ranked(&skills, request, &Overrides::default()).into_iter().next();
        fitting += usize::from(expected != "-");
        match expected {
            "-" => intruding.extend(first.map(|first| format!("{request}: {first}"))),
            _ if first.as_deref() != Some(expected) => missed.push(format!("{request}: {first:?}")),
            _ => {}
        }
    }
    println!("{} skills; missed {} of {fitting}: {missed:#?}", skills.len(), missed.len());
    assert!(skills.len() >= 100 && fitting >= 40);
    assert!(missed.len() * 10 <= fitting && intruding.is_empty(), "{intruding:#?}");
}

#[test]
fn name_counts_over_triggers_and_triggers_over_description() {
    let skills = [
        skill("a", "description: Handles ledger postings and audits."),
        skill("b", "description: Handles postings and audits. Use when a ledger is involved."),
        skill("ledger", "description: Handles postings and audits."),
    ];
    let request = "audit the ledger postings";
    assert_eq!(ranked(&skills, request, &Overrides::default()), ["ledger", "b", "a"]);

    let query = Query { text: request.to_owned(), paths: Vec::new() };
    let best = &rank(skills.iter(), &query, &Overrides::default())[0];
    assert!(best.reasons.contains(&Reason::Name("ledger".to_owned())));
}

#[test]
fn a_word_in_passing_selects_nothing_and_the_same_word_as_the_subject_does() {
    let mut skills = built_in();
    skills.push(skill("logging", "description: Levels and fields of logs.\ntriggers: logs"));
    skills.push(skill("books", "description: Double entries.\ntriggers: ledger_core"));
    for (request, expected) in [
        ("round the total half up; see the CI logs", ""),
        ("the CI logs show that the total is a cent short", ""),
        ("fix the rounding of totals that turned up in the CI logs", ""),
        ("Round totals half up\n\nThe old rule is slow to explain. CI logs are attached.", ""),
        ("round totals half up, as reported in the migration thread", ""),
        ("round totals in split_bill() and invoice.retry", ""),
        ("round totals half up https://ci.example.com/pipeline/7", ""),
        ("the workers deadlock, according to the CI logs", "concurrency"),
        ("round totals (CI logs attached)", ""),
        ("round totals in ledger_core", "books"),
        ("CI is red", "ci-repair"),
        ("hide card numbers in the logs", "logging"),
        ("rotate the audit logs", "logging"),
        ("Please fix this.\nThe workers deadlock.", "concurrency"),
        ("Orders vanish\n\nIt is a race condition.", "concurrency"),
    ] {
        assert_eq!(
            ranked(&skills, request, &Overrides::default()).join(" "),
            expected,
            "{request}"
        );
    }
}

#[test]
fn languages_and_paths_in_scope_count() {
    let skills = [
        skill("queues-rust", "description: Bounded queues and workers."),
        skill("queues-python", "description: Bounded queues and workers."),
        skill("billing-rules", "description: House rules.\npaths: billing/**"),
    ];
    let first = |request| ranked(&skills, request, &Overrides::default()).remove(0);
    assert_eq!(first("bound the worker queue scope: src/pool.rs"), "queues-rust");
    assert_eq!(first("bound the worker queue in pool.py"), "queues-python");
    assert_eq!(first("round half up scope: billing/tax.rb"), "billing-rules");
}

#[test]
fn scripts_without_spaces_are_matched_too() {
    let skills =
        [skill("db", "description: 数据库迁移的安全步骤"), skill("pdf", "description: 处理文档")];
    assert_eq!(ranked(&skills, "请添加数据库迁移", &Overrides::default()), ["db"]);
}

#[test]
fn overrides_pin_exclude_boost_and_narrow() {
    let skills = [
        skill("a", "description: Ledger postings and audits.\ncategory: money"),
        skill("b", "description: Ledger postings and audits."),
        skill("c", "description: Gardens."),
        skill("d", "description: Ponds."),
    ];
    let with = |overrides: &str| {
        ranked(&skills, "audit the ledger postings", &toml::from_str(overrides).unwrap()).concat()
    };
    assert_eq!(with(""), "ab");
    assert_eq!(with("pin = ['d', 'b', 'c', 'd', 'unknown']"), "dbca");
    assert_eq!(with("pin = ['c', 'd']\nexclude = ['c', 'a']"), "db");
    assert_eq!(with("boost = { b = 2 }"), "ba");
    assert_eq!(with("boost = { a = 0 }"), "b");
    assert_eq!(with("categories = 'Money'"), "a");
}

#[test]
fn the_skills_that_drive_atlasbot_are_not_for_its_own_coder() {
    let skills = built_in();
    assert!(skills.iter().any(|skill| skill.name() == "atlas"));
    assert!(
        ranked(&skills, "approve the atlas proposal with atlasbot", &Overrides::default())
            .is_empty()
    );
}
