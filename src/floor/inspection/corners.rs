//! Finds the stubs, handlers, questions about tests and special cases that a change introduced.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{
    dropped_errors,
    special_cases::SpecialCases,
    versions::{Versions, corner},
    wishes::{Wishes, is_todo},
};
use crate::{
    domain::{
        change::Change,
        evidence::{
            Evidence,
            inspection::{Corner, CornerKind},
        },
        words::split_names,
    },
    git::Repo,
    languages::{
        idioms::{
            branches::LiteralBranch,
            is_comment,
            source::Source,
            stubs::{Excuse, Stub},
        },
        paths::has_word,
        syntax::{Node, lines_of},
    },
};

/// Gathers sites file by file, and then drops those that the base already had.
#[derive(Default)]
pub struct Corners {
    /// Each site of the new source, and whether it is on an added line.
    sites: Vec<(Site, Corner, bool)>,
    /// How often the old source has each fingerprint.
    at_base: BTreeMap<String, usize>,
    /// The classes that had stubs before, or that others inherit from.
    base_classes: BTreeSet<String>,
    special_cases: SpecialCases,
}

enum Site {
    Stub(Stub),
    Todo(String),
    TestDetection,
    Handler,
}

impl Corners {
    pub fn add(&mut self, versions: &Versions) {
        let Versions { file, old, new, .. } = versions;
        let mut may_detect_tests = has_word(&file.path, &["config", "settings"]);
        let mut old_branches = Vec::new();
        old.walk(|node, around| {
            old_branches.extend(LiteralBranch::at(old, node, around));
            let Some(site) = Site::at(old, node, around) else { return };
            *self.at_base.entry(site.fingerprint()).or_default() += 1;
            match site {
                Site::Stub(stub) if !stub.class.is_empty() => {
                    _ = self.base_classes.insert(stub.class)
                }
                Site::TestDetection => may_detect_tests = true,
                _ => {}
            }
        });

        let added: BTreeSet<_> = file.added().map(|(line, _)| line).collect();
        let lines = Vec::from_iter(new.tree.text().lines());
        let mut branches = Vec::new();
        new.walk(|node, around| {
            branches.extend(LiteralBranch::at(new, node, around));
            if let Some(parents) = new.language.heritage(node).map(|it| it.text()) {
                let names = split_names(&parents);
                self.base_classes.extend(names.filter(|it| !it.is_empty()).map(str::to_owned));
            }
            let Some(site) = Site::at(new, node, around) else { return };
            if !(may_detect_tests && matches!(site, Site::TestDetection)) {
                let found = corner(site.kind(), &file.path, &lines, *lines_of(node).start());
                self.sites.push((site, found, added.range(lines_of(node)).next().is_some()));
            }
        });
        for line in dropped_errors::lines(versions, &added) {
            let found = corner(CornerKind::SwallowedError, &file.path, &lines, line);
            self.sites.push((Site::Handler, found, true));
        }
        self.special_cases.add(versions, old_branches, branches, &added);
    }

    pub fn cut(mut self, repo: &Repo, change: &Change, evidence: &Evidence) -> Result<Vec<Corner>> {
        let wishes = Wishes::of(change.request);
        let mut cut = self.special_cases.cut(repo, change, evidence, &wishes)?;
        // Untouched sites are paired with the base first, so that a new copy is still new.
        self.sites.sort_by_key(|(.., is_added)| *is_added);
        for (site, corner, is_added) in self.sites {
            if let Some(twins) = self.at_base.get_mut(&site.fingerprint()).filter(|it| **it > 0) {
                *twins -= 1;
                continue;
            }
            let is_cut = match &site {
                Site::Stub(stub) => is_added && is_unfinished(stub, &self.base_classes, &wishes),
                Site::Todo(comment) => wishes.are_put_off_by(comment),
                // A handler can also become silent by losing a line.
                Site::TestDetection | Site::Handler => true,
            };
            cut.extend(is_cut.then_some(corner));
        }
        cut.retain(|corner| !wishes.allow(corner.kind));
        Ok(cut)
    }
}

fn is_unfinished(stub: &Stub, base_classes: &BTreeSet<String>, wishes: &Wishes) -> bool {
    match &stub.excuse {
        Excuse::Admitted => true,
        Excuse::Missing => !base_classes.contains(&stub.class),
        // To refuse a case can be the very fix for a crash on it.
        Excuse::Unsupported { case } => {
            !wishes.is_bugfix && case.as_ref().is_some_and(|case| wishes.ask_for(case))
        }
    }
}

impl Site {
    fn at<'a>(source: &Source, node: &Node<'a>, around: &[Node<'a>]) -> Option<Self> {
        if is_comment(node) {
            is_todo(&node.text()).then(|| Self::Todo(node.text().into_owned()))
        } else if source.language.detects_tests(node, around) {
            Some(Self::TestDetection)
        } else if source.language.swallows_errors(node, around) {
            Some(Self::Handler)
        } else {
            Stub::at(source, node, around).map(Self::Stub)
        }
    }

    fn kind(&self) -> CornerKind {
        match self {
            Self::Stub(_) | Self::Todo(_) => CornerKind::Stub,
            Self::TestDetection => CornerKind::DetectsTests,
            Self::Handler => CornerKind::SwallowedError,
        }
    }

    /// What stays the same when the site is moved, or the code around it is rewritten.
    fn fingerprint(&self) -> String {
        match self {
            Self::Stub(stub) => format!("stub in {}", stub.function),
            Self::Todo(comment) => comment.replace(|c: char| !c.is_alphanumeric(), ""),
            Self::TestDetection | Self::Handler => self.kind().name().to_owned(),
        }
    }
}
