//! Finds the uses that remain of names which a change removed.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::versions::{Versions, corner, is_borrowed_or_sample};
use crate::{
    domain::{
        change::Change,
        evidence::inspection::{Corner, CornerKind},
        needles::Needles,
    },
    git::Repo,
    languages::{
        Language,
        idioms::{
            names::{Names, Through, Use},
            source::Source,
        },
        syntax::Grammar,
    },
};

/// If more files than this mention the names, they are too common to follow.
const MAX_FILES: usize = 200;

#[derive(Default)]
pub struct RemovedNames {
    removals: BTreeMap<String, Vec<Removal>>,
    /// The changed files that have names which they do not spell out.
    open: Vec<String>,
}

struct Removal {
    /// The file that defined the name.
    path: String,
    language: &'static dyn Language,
    /// The class, if the name was a method's.
    class: Option<String>,
}

/// A file of the head that mentions a removed name.
struct User {
    path: String,
    text: String,
    names: Names,
}

impl RemovedNames {
    pub fn add(&mut self, Versions { file, old, new, .. }: &Versions) {
        let now = Names::of(new);
        self.open.extend(now.is_open.then(|| file.path.clone()));
        let Some(path) = file.old_path() else { return };
        let (before, stays) = (Names::of(old), file.new_path() == Some(path));
        let methods = before.methods.into_iter().map(|(name, class)| (name, Some(class)));
        // A class that has gained a parent may inherit the method.
        let classes = BTreeSet::from_iter(now.methods.values());
        let methods =
            methods.filter(|(_, class)| class.as_ref().is_some_and(|it| classes.contains(it)));
        for (name, class) in before.defined.into_iter().map(|name| (name, None)).chain(methods) {
            if !(stays && now.bound.contains(&name)) {
                let removal = Removal { path: path.to_owned(), language: old.language, class };
                self.removals.entry(name).or_default().push(removal);
            }
        }
    }

    pub fn still_used(&self, repo: &Repo, change: &Change) -> Result<Vec<Corner>> {
        let (users, mut corners) = (self.users(repo, change)?, Vec::new());
        for user in &users {
            let lines = Vec::from_iter(user.text.lines());
            for used in &user.names.uses {
                let mut removals = self.removals.get(&used.name).into_iter().flatten();
                if removals.any(|removal| self.dangles(used, user, removal, &users)) {
                    let found = corner(CornerKind::RemovedName, &user.path, &lines, used.line);
                    corners.push(Corner { detail: Some(used.name.clone()), ..found });
                }
            }
        }
        corners.dedup();
        Ok(corners)
    }

    fn users(&self, repo: &Repo, change: &Change) -> Result<Vec<User>> {
        let mut users = Vec::new();
        if self.removals.is_empty() {
            return Ok(users);
        }
        let names = Needles::new(self.removals.keys().map(String::as_str));
        let is_own_code = |path: &str| Grammar::of(path).is_some() && !is_borrowed_or_sample(path);
        for file in repo.texts(change.head, is_own_code)? {
            let (path, text) = file?;
            if names.words_in(&text).is_empty() {
                continue;
            }
            // A file that is not read may be the one that defines the name now.
            let source = Source::parse(&path, &text).filter(|_| users.len() < MAX_FILES);
            let Some(source) = source else { return Ok(Vec::new()) };
            users.push(User { names: Names::of(&source), path, text });
        }
        Ok(users)
    }

    /// Whether `used` meant what was removed, and nothing has taken its place.
    fn dangles(&self, used: &Use, user: &User, removal: &Removal, users: &[User]) -> bool {
        let (language, name) = (removal.language, &used.name);
        let family = |path: &str| Grammar::of(path).map(Grammar::family);
        let is_provided = |is_reached: &dyn Fn(&str) -> bool| {
            users.iter().any(|it| it.names.bound.contains(name) && is_reached(&it.path))
                || self.open.iter().any(|path| is_reached(path))
        };
        let is_lost = |is_reached: &dyn Fn(&str) -> bool| {
            is_reached(&removal.path) && !is_provided(is_reached)
        };
        family(&user.path) == family(&removal.path)
            && match (&used.through, &removal.class) {
                (Through::Module(module), None) => {
                    is_lost(&|path| language.module_leads_to(&user.path, module, path))
                }
                (Through::Scope, None) => {
                    !user.names.is_open
                        && !language.built_in_names().split(' ').any(|it| it == name)
                        && is_lost(&|path| language.shares_names_with(&user.path, path))
                }
                (Through::Value(value), Some(class)) => {
                    let is_own =
                        matches!(value.as_str(), "self" | "this") && user.path == removal.path;
                    let variable =
                        value.split('(').next().and_then(|it| it.rsplit(['.', ' ']).next());
                    let is_named_for_it = variable.is_some_and(|it| it.eq_ignore_ascii_case(class));
                    (is_own || is_named_for_it && user.text.contains(class))
                        && !is_provided(&|_| true)
                }
                _ => false,
            }
    }
}
