//! Relative links lead to a file, and to a heading that it has.

use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::{files, read, root};

fn pages() -> Vec<PathBuf> {
    files("README.md", "md").chain(files("references", "md")).collect()
}

/// Where a page's relative links and pictures point.
fn links(page: &Path) -> Vec<String> {
    let text = read(page);
    let links = Parser::new_ext(&text, Options::ENABLE_TABLES).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url),
        _ => None,
    });
    links.filter(|link| !link.contains("://")).map(|link| link.to_string()).collect()
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let (mut anchors, mut words) = (Vec::new(), String::new());
    for event in Parser::new(&read(page)) {
        match event {
            Event::Start(Tag::Heading { .. }) => words.clear(),
            Event::Text(text) | Event::Code(text) => words.push_str(&text),
            Event::End(TagEnd::Heading(_)) => {
                words.retain(|c| c.is_alphanumeric() || " -_".contains(c));
                anchors.push(words.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if path.is_empty() { page.to_owned() } else { page.with_file_name(path) };
    target.exists() && (anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor))
}

#[test]
fn no_link_is_dead() {
    let mut dead = Vec::new();
    for page in pages() {
        let links = links(&page).into_iter().filter(|link| !leads_somewhere(&page, link));
        dead.extend(links.map(|link| format!("{}: {link}", page.display())));
    }
    assert_eq!(dead, [""; 0]);
}

#[test]
fn the_manuals_index_leads_to_every_page() {
    let index = root().join("references/README.md");
    let linked = Vec::from_iter(links(&index).iter().map(|link| index.with_file_name(link)));
    let mut left_out = Vec::from_iter(files("references", "md"));
    left_out.retain(|page| !linked.contains(page));
    assert_eq!(left_out, [index]);
}
