//! Every built-in rule against its samples.

use serde::Deserialize;

use super::{
    hits::matches,
    rules::{Rule, built_in},
};
use crate::floor::syntax::{Language, Tree};

/// ast-grep's own test format.
#[derive(Deserialize)]
struct Samples {
    id: String,
    invalid: Vec<String>,
    valid: Vec<String>,
}

fn fires(rule: &Rule, language: Language, code: &str) -> bool {
    let tree = Tree::parse(language, code).unwrap();
    assert_eq!(tree.first_fault(), None, "{code}");
    let compiled = rule.compiled().unwrap_or_else(|error| panic!("{}: {error}", rule.id()));
    rule.concerns("file", &code.to_lowercase())
        && !matches(&[(rule.origin, compiled)], "file", &tree, &[1..=u32::MAX]).is_empty()
}

#[test]
fn every_rule_fires_on_its_samples_and_not_on_its_near_misses() {
    let javascript = include_str!("../../../../references/sast/samples/javascript.yml");
    let languages = [
        (Language::Python, include_str!("../../../../references/sast/samples/python.yml")),
        (Language::Rust, include_str!("../../../../references/sast/samples/rust.yml")),
        (Language::Go, include_str!("../../../../references/sast/samples/go.yml")),
        (Language::JavaScript, javascript),
        (Language::TypeScript, javascript),
        (Language::Tsx, javascript),
    ];
    for (language, yaml) in languages {
        let samples: Vec<Samples> = ast_grep_config::from_multiple(yaml).unwrap();
        for rule in built_in(language).unwrap() {
            let Samples { id, invalid, valid } = samples
                .iter()
                .find(|it| it.id == rule.id())
                .unwrap_or_else(|| panic!("{} has no samples", rule.id()));
            assert!(!invalid.is_empty() && !valid.is_empty(), "{id}");
            for code in invalid {
                assert!(fires(&rule, language, code), "{language:?} {id} missed: {code}");
            }
            for code in valid {
                assert!(!fires(&rule, language, code), "{language:?} {id} fired on: {code}");
            }
        }
    }
}
