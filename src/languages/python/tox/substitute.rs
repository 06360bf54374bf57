//! Gives a key's value for one environment: the lines that its factors select, with each `{…}` filled.

use std::{cell::Cell, sync::LazyLock};

use regex::Regex;

use super::{
    Call,
    config::{Config, expand},
};
use crate::{
    domain::recipe::{CHECKOUT, Variables},
    languages::{
        paths::{join, relative},
        pattern,
    },
};

/// Keys may refer to each other in a circle, or each to several others.
const MAX_REFERENCES: usize = 100;

/// The factors in front of a line that holds only for some environments, as in `py312,!old: six`.
static CONDITION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^([\w!{}.,-]+(?:, [\w!{}.,-]+)*):(?:\s+|$)"));

#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub config: &'a Config,
    /// The environment's name.
    pub name: &'a str,
    pub call: &'a Call,
    /// The folder of tox's file.
    pub root: &'a str,
    /// The folder from which paths are written.
    pub folder: &'a str,
}

/// The state of substituting into one value.
struct Substitution<'a> {
    context: Context<'a>,
    /// What `{toxinidir}` stands for.
    root: String,
    references: Cell<usize>,
}

impl Context<'_> {
    pub fn lines(&self, key: &str) -> Vec<String> {
        self.filled(key, relative(self.folder, self.root))
    }

    /// A variable may be read from any folder, so its paths start at the checkout's.
    pub fn variables(&self) -> Variables {
        let lines =
            self.filled("setenv", join(CHECKOUT, self.root).trim_end_matches('/').to_owned());
        let pairs = lines.iter().filter_map(|line| line.split_once('='));
        pairs.map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned())).collect()
    }

    fn filled(&self, key: &str, root: String) -> Vec<String> {
        let substitution = Substitution { context: *self, root, references: Cell::new(0) };
        let own = format!("testenv:{}", self.name);
        let section = if self.config.get(&own, key).is_some() { &own } else { "testenv" };
        let text = substitution.value(section, key);
        text.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect()
    }

    fn selects(&self, condition: &str) -> bool {
        let has = |factor: &str| self.name.split('-').any(|own| own == factor);
        let holds = |factor: &str| factor.strip_prefix('!').map_or(has(factor), |it| !has(it));
        expand(condition).iter().any(|factors| factors.split('-').all(holds))
    }
}

impl Substitution<'_> {
    fn value(&self, section: &str, key: &str) -> String {
        if self.references.replace(self.references.get() + 1) > MAX_REFERENCES {
            return String::new();
        }
        let lines = self.context.config.get(section, key).into_iter().flatten();
        let selected = lines.filter_map(|line| match CONDITION.captures(line) {
            Some(found) => self.context.selects(&found[1]).then(|| &line[found[0].len()..]),
            None => Some(line),
        });
        Vec::from_iter(selected.map(|line| self.fill(line))).join("\n")
    }

    /// Fills the innermost braces first, so that a default may hold others.
    fn fill(&self, line: &str) -> String {
        let (mut text, mut starts) = (String::new(), Vec::new());
        for c in line.chars() {
            if c == '{' {
                starts.push(text.len());
            }
            text.push(c);
            if c == '}'
                && let Some(start) = starts.pop()
                && let Some(value) = self.look_up(&text[start + 1..text.len() - 1])
            {
                text.replace_range(start.., &value);
            }
        }
        text.replace(" []", &format!(" {}", self.context.call.arguments))
    }

    fn look_up(&self, reference: &str) -> Option<String> {
        let Context { name, call, .. } = self.context;
        if let Some((section, key)) = reference.strip_prefix('[').and_then(|it| it.split_once(']'))
        {
            return Some(self.value(section, key));
        }
        let (kind, rest) = reference.split_once(':').unwrap_or((reference, ""));
        let (first, default) = rest.split_once(':').unwrap_or((rest, ""));
        let value = match kind.replace('_', "").as_str() {
            "posargs" if call.arguments.is_empty() => rest,
            "posargs" => &call.arguments,
            "env" => call.variables.get(first).map_or(default, String::as_str),
            "tty" => default,
            "toxinidir" | "toxroot" => &self.root,
            "envname" => name,
            "envpython" | "basepython" => "python",
            "envbindir" => "$VIRTUAL_ENV/bin",
            // The project is installed as editable, so its modules are those of the checkout.
            "envsitepackagesdir" => &self.root,
            "envtmpdir" | "tempdir" | "toxworkdir" | "workdir" | "envdir" | "envlogdir" => "/tmp",
            "/" => "/",
            "" => ":",
            _ => return None,
        };
        Some(value.to_owned())
    }
}
