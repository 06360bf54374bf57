//! The worktree as tools see it: no path leads out of it or into git's metadata.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub struct Tree {
    /// The root folder, with every symlink resolved.
    root: PathBuf,
    /// The prefix that is removed from paths before a model sees them.
    implied: PathBuf,
}

/// A path inside the tree with no symlink left in it. Only [`Tree::resolve`] makes one.
///
/// The path cannot become a symlink while a tool uses it, since no process that can write the tree
/// outlives its command.
pub struct ConfinedPath(PathBuf);

impl ConfinedPath {
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Tree {
    pub fn new(root: &Path) -> std::io::Result<Self> {
        let root = root.canonicalize()?;
        Ok(Self { implied: root.clone(), root })
    }

    /// Opens a folder outside the worktree. A model sees its files by their absolute paths.
    pub fn aside(root: &Path) -> std::io::Result<Self> {
        Ok(Self { implied: PathBuf::new(), ..Self::new(root)? })
    }

    /// Where `path` really leads. Its last components need not exist yet.
    pub fn resolve(&self, path: &str) -> Result<ConfinedPath> {
        let wanted = self.root.join(path);
        let outside = || format!("{path} is outside the repository; give a path from its root");

        let mut real = PathBuf::new();
        for component in wanted.components() {
            match component {
                Component::ParentDir => {
                    real.pop();
                }
                other => real.push(other),
            }
            if real.is_symlink() {
                // A dangling link is refused too: writing through it would create its target.
                real = real.canonicalize().ok().with_context(outside)?;
            }
        }

        let relative = real.strip_prefix(&self.root).ok().with_context(outside)?;
        ensure!(
            !relative.iter().any(is_git_metadata),
            "{path} is git's own data, which tools cannot touch"
        );
        Ok(ConfinedPath(real))
    }

    /// Lists the entries under `start` in order, except for ignored files. Symlinks are not
    /// followed.
    pub fn walk(
        &self,
        start: &ConfinedPath,
        depth: Option<usize>,
    ) -> impl Iterator<Item = ignore::DirEntry> + use<> {
        ignore::WalkBuilder::new(start.path())
            .standard_filters(false)
            .git_ignore(true)
            .require_git(false)
            .max_depth(depth)
            .filter_entry(|entry| !is_git_metadata(entry.file_name()))
            .sort_by_file_name(Ord::cmp)
            .build()
            .flatten()
    }

    /// The name by which a model knows `path`.
    pub fn name_of<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.implied).unwrap_or(path)
    }
}

fn is_git_metadata(name: &std::ffi::OsStr) -> bool {
    name.eq_ignore_ascii_case(".git")
}

#[cfg(test)]
mod tests {
    use std::{fs, os::unix::fs::symlink};

    use proptest::prelude::*;

    use super::*;

    /// A tree with links of every kind, beside a folder that must stay out of reach.
    fn tree() -> (tempfile::TempDir, Tree) {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().join("tree");
        for folder in ["tree/src", "tree/.git", "beside"] {
            fs::create_dir_all(dir.path().join(folder)).unwrap();
        }
        symlink("../beside", root.join("out")).unwrap();
        symlink("../beside/absent", root.join("dangling")).unwrap();
        symlink(".git", root.join("meta")).unwrap();
        symlink("src", root.join("alias")).unwrap();
        let tree = Tree::new(&root).unwrap();
        (dir, tree)
    }

    #[test]
    fn paths_within_the_tree_resolve() {
        let (_dir, tree) = tree();
        let absolute = tree.root.join("src/new/a.py");
        for path in ["src/new/a.py", "./alias/new/a.py", absolute.to_str().unwrap()] {
            assert_eq!(tree.resolve(path).unwrap().path(), absolute);
        }
    }

    #[test]
    fn ways_out_are_refused() {
        let (_dir, tree) = tree();
        let paths = ["..", "out/a", "new/../out/a", "dangling", "meta/config", "src/.GIT/a"];
        for path in paths {
            assert!(tree.resolve(path).is_err(), "{path}");
        }
    }

    proptest! {
        #![proptest_config(crate::domain::testing::seeded())]

        #[test]
        fn a_resolved_path_is_inside_and_has_no_link(
            path in r"((\.\.|\.|src|new|out|dangling|meta|alias|\.git|tree)/){1,6}"
        ) {
            let (_dir, tree) = tree();
            if let Ok(ConfinedPath(real)) = tree.resolve(&path) {
                prop_assert!(real.starts_with(&tree.root));
                prop_assert!(!real.starts_with(tree.root.join(".git")));
                prop_assert!(!real.ancestors().any(Path::is_symlink));
            }
        }
    }
}
