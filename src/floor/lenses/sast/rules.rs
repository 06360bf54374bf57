//! Loads ast-grep rules, ours and the repository's, and compiles each only when a file may need it.

use std::cell::OnceCell;

use anyhow::{Context as _, Result, anyhow};
use ast_grep_config::{GlobalRules, RuleConfig, SerializableRuleConfig};
use ast_grep_language::SupportLang;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{domain::scope::Paths, languages::syntax::Grammar};

pub type Compiled = RuleConfig<SupportLang>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    BuiltIn,
    Repository,
}

/// One rule, for one grammar.
pub struct Rule {
    pub origin: Origin,
    header: Header,
    document: Document,
    grammar: SupportLang,
    compiled: OnceCell<Result<Compiled, String>>,
}

enum Document {
    Parsed(Value),
    /// Most reviews need few of our rules, and YAML is slow to read.
    Yaml(&'static str),
}

/// The fields that say where a rule applies. In our rules, they come before the message.
#[derive(Deserialize)]
struct Header {
    id: String,
    language: SupportLang,
    #[serde(default)]
    files: Paths,
    #[serde(default)]
    ignores: Paths,
    #[serde(default)]
    metadata: Metadata,
}

#[derive(Default, Deserialize)]
struct Metadata {
    /// In lower case. A file that holds none of these cannot match.
    #[serde(default)]
    needs: Vec<String>,
}

pub fn built_in(grammar: &Grammar) -> Result<Vec<Rule>> {
    let rule = |yaml: &'static str| {
        let header = parse_one(yaml.split("\nmessage:").next().unwrap_or(yaml))?;
        Ok(Rule::new(Origin::BuiltIn, header, Document::Yaml(yaml), grammar))
    };
    let rules: Result<_> = grammar.rules.split("\n---").map(rule).collect();
    rules.context("the built-in rules are broken")
}

/// The rules in one of the repository's YAML files that apply to `grammar`.
pub fn load(yaml: &str, grammar: &Grammar) -> Result<Vec<Rule>> {
    let mut rules = Vec::new();
    for document in parse(yaml)? {
        let header = Header::deserialize(&document)?;
        if header.language == grammar.id || Some(header.language) == grammar.extends {
            rules.push(Rule::new(Origin::Repository, header, Document::Parsed(document), grammar));
        }
    }
    Ok(rules)
}

fn parse(yaml: &str) -> Result<Vec<Value>> {
    ast_grep_config::from_multiple(yaml).map_err(|error| anyhow!("{error}"))
}

fn parse_one<T: DeserializeOwned>(yaml: &str) -> Result<T> {
    Ok(T::deserialize(parse(yaml)?.first().context("a rule is empty")?)?)
}

impl Rule {
    fn new(origin: Origin, header: Header, document: Document, grammar: &Grammar) -> Self {
        Self { origin, header, document, grammar: grammar.id, compiled: OnceCell::new() }
    }

    pub fn id(&self) -> &str {
        &self.header.id
    }

    /// The words in lower case of which a file must hold one, if there are any.
    pub fn needs(&self) -> impl Iterator<Item = &str> {
        self.header.metadata.needs.iter().map(String::as_str)
    }

    /// Whether the rule can match in the file at `path`, which `holds` some words.
    pub fn concerns(&self, path: &str, holds: impl Fn(&str) -> bool) -> bool {
        let Header { files, ignores, metadata, .. } = &self.header;
        (metadata.needs.is_empty() || self.needs().any(holds))
            && files.allows(path)
            && !ignores.contains(path)
    }

    /// The matcher, or why there is none.
    pub fn compiled(&self) -> Result<&Compiled, &str> {
        let compiled =
            self.compiled.get_or_init(|| self.compile().map_err(|error| format!("{error:#}")));
        compiled.as_ref().map_err(String::as_str)
    }

    fn compile(&self) -> Result<Compiled> {
        let mut config = match &self.document {
            Document::Parsed(value) => SerializableRuleConfig::<SupportLang>::deserialize(value)?,
            Document::Yaml(yaml) => parse_one(yaml)?,
        };
        config.language = self.grammar;
        Ok(RuleConfig::try_from(config, &GlobalRules::default())?)
    }
}
