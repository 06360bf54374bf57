//! Every built-in rule against its samples.

use std::{fs, path::Path};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    hits::matches,
    rules::{Rule, built_in},
};
use crate::languages::syntax::{Grammar, Tree};

/// ast-grep's own test format.
#[derive(Deserialize)]
struct Samples {
    id: String,
    invalid: Vec<String>,
    valid: Vec<String>,
}

fn fires(rule: &Rule, grammar: &'static Grammar, code: &str) -> bool {
    let tree = Tree::parse(grammar, code).unwrap();
    assert_eq!(tree.first_fault(), None, "{code}");
    let compiled = rule.compiled().unwrap_or_else(|error| panic!("{}: {error}", rule.id()));
    rule.concerns("file", |word| code.to_lowercase().contains(word))
        && !matches(&[(rule.origin, compiled)], "file", &tree, &[1..=u32::MAX]).is_empty()
}

#[test]
fn the_lines_before_its_message_say_all_about_where_a_rule_applies() {
    for grammar in Grammar::all() {
        let whole: Vec<Value> = ast_grep_config::from_multiple(grammar.rules).unwrap();
        let rules = built_in(grammar).unwrap();
        assert_eq!(rules.len(), whole.len());
        for (rule, whole) in rules.iter().zip(whole) {
            assert_eq!(whole["id"], rule.id());
            assert_eq!(whole["metadata"]["needs"], json!(Vec::from_iter(rule.needs())));
            assert_eq!(whole.get("files").or(whole.get("ignores")), None);
        }
    }
}

#[test]
fn every_rule_fires_on_its_samples_and_not_on_its_near_misses() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("references/sast");
    let read = |path| fs::read_to_string(path).unwrap();
    for grammar in Grammar::all() {
        let files = fs::read_dir(folder.join("samples")).unwrap().map(|file| file.unwrap());
        let mut files = files.filter(|file| read(folder.join(file.file_name())) == grammar.rules);
        let yaml = read(files.next().expect("each file of rules has samples").path());
        let samples: Vec<Samples> = ast_grep_config::from_multiple(&yaml).unwrap();
        let language = grammar.id;
        for rule in built_in(grammar).unwrap() {
            let Samples { id, invalid, valid } = samples
                .iter()
                .find(|it| it.id == rule.id())
                .unwrap_or_else(|| panic!("{} has no samples", rule.id()));
            assert!(!invalid.is_empty() && !valid.is_empty(), "{id}");
            for code in invalid {
                assert!(fires(&rule, grammar, code), "{language:?} {id} missed: {code}");
            }
            for code in valid {
                assert!(!fires(&rule, grammar, code), "{language:?} {id} fired on: {code}");
            }
        }
    }
}
