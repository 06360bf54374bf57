//! Loads ast-grep rules, ours and the repository's, and compiles each only when a file may need it.

use std::cell::OnceCell;

use anyhow::{Context as _, Result, anyhow};
use ast_grep_config::{GlobalRules, RuleConfig, SerializableRuleConfig};
use ast_grep_language::SupportLang;
use serde::Deserialize;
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
    document: Value,
    grammar: SupportLang,
    compiled: OnceCell<Result<Compiled, String>>,
}

/// The fields that say where a rule applies.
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
    load(grammar.rules, grammar, Origin::BuiltIn).context("the built-in rules are broken")
}

/// The rules in a YAML file that apply to `grammar`.
pub fn load(yaml: &str, grammar: &Grammar, origin: Origin) -> Result<Vec<Rule>> {
    let mut rules = Vec::new();
    for document in
        ast_grep_config::from_multiple::<Value>(yaml).map_err(|error| anyhow!("{error}"))?
    {
        let header = Header::deserialize(&document)?;
        let applies = origin == Origin::BuiltIn
            || header.language == grammar.id
            || Some(header.language) == grammar.extends;
        if applies {
            rules.push(Rule {
                origin,
                header,
                document,
                grammar: grammar.id,
                compiled: OnceCell::new(),
            });
        }
    }
    Ok(rules)
}

impl Rule {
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
        let mut config = SerializableRuleConfig::<SupportLang>::deserialize(&self.document)?;
        config.language = self.grammar;
        Ok(RuleConfig::try_from(config, &GlobalRules::default())?)
    }
}
