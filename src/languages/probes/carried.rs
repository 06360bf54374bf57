//! Tells new statements from those that were only moved, formatted anew or renamed.

use std::collections::{HashMap, HashSet};

use super::{statement::Token, survey::Survey};
use crate::domain::words::split_names;

/// The most old statements of one shape that a new one is compared with.
const MAX_COMPARISONS: usize = 200;

/// What one side of a change calls things.
struct Names {
    /// The names that its changed lines give, and the parts of its files' paths.
    bound: HashSet<String>,
    /// The parts of its files' paths.
    modules: HashSet<String>,
    /// Every word in its files.
    used: HashSet<String>,
}

/// Removes from the `new` files each statement that the `old` ones lost. Each old statement
/// accounts for one new one, so a copy is new. A file comes with its path.
pub fn drop_carried_over(old: &[(&str, Survey)], new: &mut [(&str, Survey)]) {
    let (before, after) = (Names::of(old), Names::of(new));
    // A name that both sides use in the same files was exchanged for another, and not renamed.
    let is_renamed = |old: &String, new: &String| {
        before.bound.contains(old)
            && after.bound.contains(new)
            && !(after.used.contains(old) && before.used.contains(new))
    };
    let is_same = |old: &[Token], new: &[Token]| {
        old.iter().zip(new).all(|pair| match pair {
            (Token::Name(old), Token::Name(new)) => old == new || is_renamed(old, new),
            _ => true,
        })
    };

    let mut lost = HashMap::<_, Vec<Vec<Token>>>::new();
    for statement in old.iter().rev().flat_map(|(_, file)| file.statements.iter().rev()) {
        let tokens = before.unqualified(&statement.tokens);
        lost.entry(shape(&tokens)).or_default().push(tokens);
    }
    for (_, file) in new {
        file.statements.retain(|statement| {
            let tokens = after.unqualified(&statement.tokens);
            let Some(alike) = lost.get_mut(&shape(&tokens)) else { return true };
            let mut nearest = (0..alike.len()).rev().take(MAX_COMPARISONS);
            let twin = nearest.find(|&index| is_same(&alike[index], &tokens));
            twin.map(|index| alike.remove(index)).is_none()
        });
    }
}

/// The tokens, with every name left blank.
fn shape(tokens: &[Token]) -> Vec<Option<Token>> {
    tokens.iter().map(|token| (!matches!(token, Token::Name(_))).then(|| token.clone())).collect()
}

impl Names {
    fn of(files: &[(&str, Survey)]) -> Self {
        let given = files.iter().flat_map(|(_, file)| file.bound.iter().map(String::as_str));
        let modules = files.iter().flat_map(|(path, _)| split_names(path));
        let used: HashSet<_> =
            files.iter().flat_map(|(_, file)| split_names(&file.source)).collect();
        Self {
            bound: given.chain(modules.clone()).map(str::to_owned).collect(),
            modules: modules.map(str::to_owned).collect(),
            used: used.into_iter().map(str::to_owned).collect(),
        }
    }

    /// Leaves out the module before each name that the change gives, so that a caller which follows
    /// a definition to another module reads as it did.
    fn unqualified(&self, tokens: &[Token]) -> Vec<Token> {
        use Token::{Close, Name, Open, Word};
        let is_module = |token: &Token| match token {
            Name(name) => self.modules.contains(name),
            Word(word) => matches!(word.as_str(), "crate" | "super"),
            _ => false,
        };
        let mut kept = Vec::new();
        for token in tokens {
            kept.push(token.clone());
            let (length, module, name) = match &kept[..] {
                [.., Open(_), module, Word(dot), Name(name), Close] if dot == "." => {
                    (5, module, name)
                }
                // Rust's `::` is punctuation, which leaves no token.
                [.., Open(_), module, Name(name), Close] => (4, module, name),
                _ => continue,
            };
            if is_module(module) && self.bound.contains(name) {
                let name = Name(name.clone());
                kept.truncate(kept.len() - length);
                kept.push(name);
            }
        }
        kept
    }
}
