//! What a change did to the source, as far as that can explain an edit to a test.

use std::collections::{BTreeMap, BTreeSet};

use regex::Captures;

use super::files::Versions;
use crate::{
    domain::words::{WORD, words},
    languages::{
        paths::{folder_names, stem},
        syntax::symbols::Symbols,
        test_code::{
            interface::Interface,
            token::{Kind, Token},
        },
    },
};

/// Stands for any name that the source gained or lost, so that a rename makes no difference.
pub(super) const RENAMED: &str = "§";

/// The marks that change what an expression means. The others are style.
const OPERATORS: &str = "+ - * / % < > not !";

#[derive(Default)]
pub(super) struct SourceEdits {
    /// The names that no changed file declares any more.
    pub removed: BTreeSet<String>,
    /// The words that no changed file has any more.
    pub gone: BTreeSet<String>,
    /// The names that left their file, and the names of the files that are no more.
    pub left: BTreeSet<String>,
    /// The modules whose files were deleted.
    pub deleted: BTreeSet<String>,
    /// The names whose parameters, types or fields changed.
    pub reshaped: BTreeSet<String>,
    /// For a name, the new values of the numbers that were replaced in it or in what it uses.
    pub constants: BTreeMap<String, BTreeSet<String>>,
    /// The names that the changed files, taken together, gained or lost.
    pub renamed: BTreeSet<String>,
    /// The modules that a name left or entered.
    modules: BTreeSet<String>,
}

impl SourceEdits {
    pub fn of(files: &[Versions]) -> Self {
        let mut edits = Self::default();
        let (mut balance, mut kept) = (BTreeMap::<String, i32>::new(), BTreeSet::new());
        for versions @ Versions { file, base, head } in files {
            let interface = |text| Interface::of(&file.path, text);
            let (Some(old), Some(new)) = (interface(base), interface(head)) else { continue };
            let has_moved = file.old_path().filter(|path| file.new_path() != Some(path));
            let mut has_other_names = has_moved.is_some();
            for name in old.signatures.keys().chain(new.signatures.keys()) {
                let (before, after) = (old.signatures.get(name), new.signatures.get(name));
                has_other_names |= before.is_none() || after.is_none();
                *balance.entry(name.clone()).or_default() +=
                    i32::from(after.is_some()) - i32::from(before.is_some());
                if before.is_some() && (after.is_none() || has_moved.is_some()) {
                    edits.left.insert(name.clone());
                }
                if before.zip(after).is_some_and(|(before, after)| !before.is_subset(after)) {
                    edits.reshaped.insert(name.clone());
                }
            }
            let modules = file.paths().flat_map(|path| folder_names(path).chain([stem(path)]));
            edits.modules.extend(modules.filter(|_| has_other_names).map(str::to_owned));
            edits.left.extend(has_moved.map(|path| stem(path).to_owned()));
            edits.deleted.extend(file.new_path().is_none().then(|| stem(&file.path).to_owned()));
            edits.gone.extend(old.words);
            kept.extend(new.words);
            edits.find_constants(versions);
        }
        edits.gone.retain(|word| !kept.contains(word));
        balance.retain(|_, balance| *balance != 0);
        edits.removed = balance.iter().filter(|it| *it.1 < 0).map(|it| it.0.clone()).collect();
        edits.renamed = balance.into_keys().collect();
        edits
    }

    /// Finds the lines in which nothing changed but numbers.
    fn find_constants(&mut self, versions: &Versions) {
        let Versions { file, head, .. } = versions;
        let is_number = |word: &str| word.starts_with(|c: char| c.is_ascii_digit());
        let mut symbols = None;
        for (removed, added) in versions.runs().filter(|(old, new)| old.len() == new.len()).take(50)
        {
            for (old, new) in removed.into_iter().zip(added) {
                let (before, after) =
                    (Vec::from_iter(words(&old.text)), Vec::from_iter(words(&new.text)));
                let swaps = Vec::from_iter(before.iter().zip(&after).filter(|(a, b)| a != b));
                let only_numbers = swaps.iter().all(|(a, b)| is_number(a) && is_number(b));
                if before.len() != after.len() || swaps.is_empty() || !only_numbers {
                    continue;
                }
                let parse = || Symbols::parse(&file.path, head);
                let Some(symbols) = symbols.get_or_insert_with(parse) else { return };
                let around = |line| symbols.around(line).map(|found| found.name.as_str());
                let constant =
                    || after.iter().copied().find(|it| it.starts_with(char::is_uppercase));
                let Some(name) = new.new.and_then(around).or_else(constant) else { continue };
                let uses = (1..).zip(head.lines()).filter(|(_, text)| text.contains(name));
                for user in uses.filter_map(|(line, _)| around(line)).chain([name]) {
                    let values = swaps.iter().map(|(_, value)| (**value).to_owned());
                    self.constants.entry(user.to_owned()).or_default().extend(values);
                }
            }
        }
    }

    /// `tokens` without what a rename, a move or another layout would change.
    pub fn normalised(&self, tokens: &[Token]) -> Vec<Token> {
        let normal = |(at, token): (usize, &Token)| {
            let is_qualifier = tokens.get(at + 1).is_some_and(|next| next.is(". ::"));
            match token.kind {
                Kind::Mark => token.is(OPERATORS).then(|| token.clone()),
                Kind::Name if is_qualifier && self.modules.contains(&token.text) => None,
                kind => Some(Token { kind, text: self.masked(&token.text) }),
            }
        };
        tokens.iter().enumerate().filter_map(normal).collect()
    }

    /// A string can name things too, as the target of a mock does.
    fn masked(&self, text: &str) -> String {
        let mask = |found: &Captures| {
            let word = found.get_match();
            let is_qualifier = text[word.end()..].starts_with('.');
            match word.as_str() {
                name if is_qualifier && self.modules.contains(name) => "\0",
                name if self.renamed.contains(name) => RENAMED,
                name => name,
            }
            .to_owned()
        };
        WORD.replace_all(text, mask).replace("\0.", "")
    }
}
