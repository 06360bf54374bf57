//! The frame of every page, and the links between pages.

use jiff::Timestamp;
use maud::{DOCTYPE, Markup, html};

use crate::domain::{delivery::Subject, history::Filter, id::RunId};

/// The dashboard as one page sees it. Every link is relative, so that a proxy may add a prefix.
pub struct Site {
    /// The way from this page to the overview.
    root: String,
    /// The part of the navigation that this page belongs to, if any.
    section: Option<String>,
    github: String,
    pub(super) bot_name: String,
    pub(super) now: Timestamp,
}

impl Site {
    /// `path` is the page's own, as it reaches us. `github` is the web site, with its last slash.
    pub fn at(path: &str, github: &str, bot_name: &str, now: Timestamp) -> Self {
        let depth = path.matches('/').count().saturating_sub(1);
        let section = path.strip_prefix("/dashboard").map(|rest| {
            String::from_iter(rest.split_inclusive('/').take(2)).trim_end_matches('/').to_owned()
        });
        let root = format!("{}dashboard", "../".repeat(depth));
        Self { root, section, github: github.to_owned(), bot_name: bot_name.to_owned(), now }
    }

    /// The link to what follows `/dashboard` in an address.
    pub(super) fn link(&self, rest: &str) -> String {
        format!("{}{rest}", self.root)
    }

    pub(super) fn run(&self, run: &RunId) -> String {
        self.link(&format!("/runs/{run}"))
    }

    /// The link to the list `name`, which is `runs` or `deliveries`.
    pub(super) fn list(&self, name: &str, filter: &Filter) -> String {
        self.link(format!("/{name}?{}", filter.to_query()).trim_end_matches('?'))
    }

    pub(super) fn repository_on_github(&self, repository: &str) -> String {
        format!("{}{repository}", self.github)
    }

    /// GitHub leads from a pull request's address to the issue of that number, if it is one.
    pub(super) fn subject_on_github(&self, subject: &Subject) -> String {
        format!("{}/pull/{}", self.repository_on_github(&subject.repository), subject.number)
    }

    pub(super) fn page(&self, title: &str, content: Markup) -> String {
        let sections = [("", "Overview"), ("/runs", "Runs"), ("/deliveries", "Deliveries")];
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (title) " · atlasbot" }
                    link rel="stylesheet" href=(self.link("/style.css"));
                }
                body {
                    header {
                        a.brand href=(self.root) { "atlasbot" }
                        nav {
                            @for (rest, name) in sections {
                                @let is_current = self.section.as_deref() == Some(rest);
                                a href=(self.link(rest)) aria-current=[is_current.then_some("page")] { (name) }
                            }
                        }
                    }
                    main { (content) }
                }
            }
        };
        page.into_string()
    }
}

#[cfg(test)]
mod tests {
    use url::Url;

    use super::*;

    #[test]
    fn a_link_from_any_depth_stays_under_a_proxys_prefix() {
        for path in ["/", "/dash", "/dashboard", "/dashboard/", "/dashboard//runs/1/", "/a/b/c"] {
            let page = Url::parse(&format!("https://example.com/bot{path}")).unwrap();
            let link = Site::at(path, "", "", Timestamp::UNIX_EPOCH).link("/runs");
            assert_eq!(page.join(&link).unwrap().path(), "/bot/dashboard/runs", "{path}");
        }
    }
}
