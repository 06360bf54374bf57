//! The README and `references/`, held against the files that they speak of.

mod links;
mod pictures;

use std::{
    fs,
    path::{Path, PathBuf},
};

use regex::Regex;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn read(path: impl AsRef<Path>) -> String {
    let path = root().join(path);
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The files with this extension at or under `path`.
fn files(path: impl AsRef<Path>, extension: &str) -> impl Iterator<Item = PathBuf> {
    let paths = ignore::Walk::new(root().join(path)).map(|entry| entry.unwrap().into_path());
    paths.filter(move |path| path.extension().is_some_and(|found| found == extension))
}

/// The first group of each match. There must be some.
fn matches(pattern: &str, text: &str) -> Vec<String> {
    let pattern = Regex::new(pattern).unwrap();
    let found = Vec::from_iter(pattern.captures_iter(text).map(|groups| groups[1].to_owned()));
    assert!(!found.is_empty(), "nothing matches {pattern}");
    found
}

#[test]
fn the_guide_shows_the_shipped_workflow() {
    let workflow = read("references/workflow.yml");
    assert!(
        read("references/guide/add-the-action.md").contains(&format!("```yaml\n{workflow}```"))
    );
}

#[test]
fn the_readme_and_the_guide_are_short() {
    let pages = files("README.md", "md").chain(files("references/guide", "md"));
    let words: usize = pages.map(|page| read(page).split_whitespace().count()).sum();
    assert!(words <= 6000, "they have {words} words");
}

/// The pages write ``[`Type::function`](../src/file.rs)``, so a name comes with its home.
#[test]
fn contributors_pages_link_each_name_to_the_file_that_defines_it() {
    let link = Regex::new(r"\[`((?:\w+::)?(\w+))`\]\(\.\./\.\./(src/[^)]+\.rs)\)").unwrap();
    let page = String::from_iter(files("references/contributing", "md").map(read));
    assert!(link.is_match(&page));
    let misplaced = link.captures_iter(&page).filter_map(|groups| {
        let (_, [path, name, file]) = groups.extract();
        let code = read(file);
        let definition = Regex::new(&format!(r"\b(fn|struct|enum|trait|const) {name}\b")).unwrap();
        let is_there = definition.is_match(&code) && path.split("::").all(|it| code.contains(it));
        (!is_there).then_some((path, file))
    });
    assert_eq!(Vec::from_iter(misplaced), []);
}
