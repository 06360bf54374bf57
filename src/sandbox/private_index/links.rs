//! Points an index's links to its own files at the proxy.
//!
//! Only the links that the index itself writes are followed. Whatever else a page holds, such as a
//! package's description, was written by the package's author.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::routes::{Routes, Target};
use crate::domain::text::pattern;

/// Rewrites the links in a page of a Python index, or in a folder's listing.
pub fn in_html(html: &str, page: &Target, routes: &Routes) -> String {
    static LINK: LazyLock<Regex> = LazyLock::new(|| {
        let start = r#"<[aA][ \t\r\n](?:[^>"]|"[^"]*")*?(?:href|HREF) *= *"#;
        pattern(&format!(r#"({start})["']([^"'<>]*)["']"#))
    });
    let followed = |found: &Captures| match routes
        .follow(page, &found[2].replace("&amp;", "&").replace("&#43;", "+"))
    {
        Some(link) => format!("{}\"{}\"", &found[1], link.replace('&', "&amp;")),
        None => found[0].to_owned(),
    };
    LINK.replace_all(html, followed).into_owned()
}

/// Rewrites the links in a page of a Python index, an npm package or one version of it, or Cargo's
/// `config.json`. Returns `None` for any other document.
pub fn in_json(json: &[u8], page: &Target, routes: &Routes) -> Option<String> {
    let mut document: Value = serde_json::from_slice(json).ok()?;
    let follow = |link: Option<&mut Value>| {
        if let Some(Value::String(link)) = link
            && let Some(followed) = routes.follow(page, link)
        {
            *link = followed;
        }
    };
    if is_cargo_config(page) {
        let download = document.get("dl")?.as_str()?;
        // The download address is a folder, or a pattern with names in braces.
        let fixed = download.find('{').and_then(|at| download[..at].rfind('/'));
        let (folder, pattern) = download.split_at(fixed.unwrap_or(download.len()));
        let download =
            routes.follow_folder(page, folder).map_or(download.to_owned(), |it| it + pattern);
        // Without `auth-required`, Cargo looks for no token of its own.
        return Some(serde_json::json!({ "dl": download }).to_string());
    } else if let Some(Value::Object(versions)) = document.get_mut("versions") {
        versions.values_mut().for_each(|version| follow(version.pointer_mut("/dist/tarball")));
    } else if let Some(tarball) = document.pointer_mut("/dist/tarball") {
        follow(Some(tarball));
    } else {
        let files = document.get_mut("files")?.as_array_mut()?;
        files.iter_mut().for_each(|file| follow(file.get_mut("url")));
    }
    Some(document.to_string())
}

pub fn is_cargo_config(page: &Target) -> bool {
    page.url.path().ends_with("/config.json")
}
