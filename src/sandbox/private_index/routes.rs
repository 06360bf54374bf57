//! Maps the addresses of private indexes to the proxy's addresses, and back.
//!
//! `https://host/path` becomes `http://127.0.0.1:port/secret/n/path`, where `n` counts the logins.
//! A login is often good for more than packages, so only the index's own folder can be read, and
//! the files that the index has linked to.

use std::{
    collections::HashSet,
    io,
    sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError},
};

use aws_lc_rs::constant_time::verify_slices_are_equal;
use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};
use url::{Position, Url};

use crate::{domain::text::pattern, sandbox::host::indexes::Login};

pub struct Routes {
    logins: Arc<[Login]>,
    port: u16,
    secret: String,
    /// The paths that each login's index has linked to. One that ends in `*` stands for a folder.
    linked: Mutex<HashSet<(usize, String)>>,
}

/// A request that may be passed on.
pub(super) struct Target<'a> {
    pub url: Url,
    pub login: &'a Login,
    number: usize,
}

impl Routes {
    pub(super) fn new(logins: Arc<[Login]>, port: u16) -> io::Result<Self> {
        let mut secret = [0; 16];
        aws_lc_rs::rand::fill(&mut secret)
            .map_err(|_| io::Error::other("the system gives no random numbers"))?;
        Ok(Self { logins, port, secret: hex::encode(secret), linked: Mutex::default() })
    }

    pub(super) fn port(&self) -> u16 {
        self.port
    }

    /// Replaces each address of a private index in `text` with the proxy's address for it.
    pub fn reroute(&self, text: &str) -> String {
        static ADDRESS: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"https?://[^/ \t\r\n"'<>,|@]+(/[^ \t\r\n"'<>,|]*)?"#));
        let rerouted = |found: &Captures| {
            let number = Url::parse(&found[0]).ok().and_then(|url| self.login_for(&url));
            let path = found.get(1).map_or("", |path| path.as_str());
            number.map_or_else(|| found[0].to_owned(), |number| self.base(number) + path)
        };
        ADDRESS.replace_all(text, rerouted).into_owned()
    }

    /// Undoes [`Self::reroute`].
    pub(super) fn restore(&self, text: &str) -> String {
        // The last login comes first, because `/1` is the start of `/10`.
        self.logins.iter().enumerate().rev().fold(text.to_owned(), |text, (number, login)| {
            text.replace(&self.base(number), &login.index.origin().ascii_serialization())
        })
    }

    /// Where a request for `path`, with its query, goes.
    pub(super) fn target(&self, path: &str) -> Option<Target<'_>> {
        let (secret, rest) = path.strip_prefix('/')?.split_once('/')?;
        verify_slices_are_equal(secret.as_bytes(), self.secret.as_bytes()).ok()?;
        let (number, rest) = rest.split_once('/').unwrap_or((rest, ""));
        let number: usize = number.parse().ok()?;
        let login = self.logins.get(number)?;
        let url =
            Url::parse(&format!("{}/{rest}", login.index.origin().ascii_serialization())).ok()?;
        let may_read = has_unambiguous_path(&url)
            && (covers(login, &url) || self.is_linked(number, url.path()));
        may_read.then_some(Target { url, login, number })
    }

    /// Lets a file that `page` links to be read, and gives the proxy's address for it. A link to
    /// another origin has none, unless it leads into another private index.
    pub(super) fn follow(&self, page: &Target, link: &str) -> Option<String> {
        let url = page.url.join(link).ok()?;
        let number = match self.login_for(&url) {
            Some(number) => number,
            None if url.origin() == page.url.origin() => {
                self.linked().insert((page.number, url.path().to_owned()));
                page.number
            }
            None => return None,
        };
        Some(self.base(number) + &url[Position::BeforePath..])
    }

    /// Does what [`Self::follow`] does, for everything under `folder`.
    pub(super) fn follow_folder(&self, page: &Target, folder: &str) -> Option<String> {
        let folder = self.follow(page, &format!("{}/*", folder.trim_end_matches('/')))?;
        folder.strip_suffix("/*").map(str::to_owned)
    }

    fn is_linked(&self, number: usize, path: &str) -> bool {
        // Python's tools ask for a wheel's metadata beside the wheel.
        let file = path.strip_suffix(".metadata").unwrap_or(path).to_owned();
        let folders = path.match_indices('/').map(|(end, _)| format!("{}/*", &path[..end]));
        let linked = self.linked();
        folders.chain([file]).any(|path| linked.contains(&(number, path)))
    }

    /// The login with the deepest folder that holds `url`. If several tie, the first one wins.
    fn login_for(&self, url: &Url) -> Option<usize> {
        let covering = self.logins.iter().enumerate().filter(|(_, login)| covers(login, url));
        covering.rev().max_by_key(|(_, login)| folder(login).len()).map(|(number, _)| number)
    }

    fn base(&self, number: usize) -> String {
        format!("http://127.0.0.1:{}/{}/{number}", self.port, self.secret)
    }

    fn linked(&self) -> MutexGuard<'_, HashSet<(usize, String)>> {
        self.linked.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A Python index keeps its files beside its `simple` pages.
fn folder(login: &Login) -> &str {
    let path = login.index.path().trim_end_matches('/');
    ["/simple", "/+simple"].iter().find_map(|pages| path.strip_suffix(pages)).unwrap_or(path)
}

fn covers(login: &Login, url: &Url) -> bool {
    let inside = url.path().strip_prefix(folder(login));
    // An npm registry keeps its accounts and tokens under `/-/`.
    let is_package = |path: &str| {
        let is_account =
            percent_decode_str(path).decode_utf8_lossy().trim_start_matches('/').starts_with("-/");
        path.is_empty() || path.starts_with('/') && !is_account
    };
    url.origin() == login.index.origin() && inside.is_some_and(is_package)
}

/// Whether no server could take the path for one in another folder.
fn has_unambiguous_path(url: &Url) -> bool {
    let path = percent_decode_str(url.path()).decode_utf8_lossy();
    !path.contains(['%', '\\', ';']) && path.split('/').all(|part| !matches!(part, "." | ".."))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::testing::seeded;

    fn routes() -> Routes {
        let login = |index: &str| Login { index: index.parse().unwrap(), authorization: "".into() };
        let logins = ["https://hub.test/pypi/simple/", "https://hub.test/npm"].map(login);
        Routes { secret: "secret".into(), ..Routes::new(logins.into(), 80).unwrap() }
    }

    #[test]
    fn only_the_index_and_what_it_links_to_can_be_read() {
        let routes = routes();
        for path in ["/secret/0/pypi/simple/a/", "/secret/0/pypi/a.whl", "/secret/1/npm/@a%2fb"] {
            assert!(routes.target(path).is_some(), "{path}");
        }
        for path in [
            "/wrong/0/pypi/simple/a/",
            "/secret/2/pypi/simple/a/",
            "/secret/0/npm/a",
            "/secret/0/pypi-other/a",
            "/secret/0/pypi/../account",
            "/secret/0/pypi/..%2faccount",
            "/secret/0/pypi/..;/account",
            "/secret/0/pypi/%252e%252e/account",
            "/secret/1/npm/-/npm/v1/tokens",
            "/secret/1/npm//%2d/whoami",
            "/secret/0/files/a.whl",
        ] {
            assert!(routes.target(path).is_none(), "{path}");
        }
        let page = routes.target("/secret/0/pypi/simple/a/").unwrap();
        assert_eq!(routes.follow(&page, "https://other.test/files/b.whl"), None);
        let link = routes.follow(&page, "https://ci:word@hub.test/files/a.whl#sha256=0").unwrap();
        assert_eq!(link, "http://127.0.0.1:80/secret/0/files/a.whl#sha256=0");
        assert!(routes.target("/secret/0/files/a.whl.metadata").is_some());
        assert!(routes.target("/secret/0/files/b.whl").is_none());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_path_leads_out_of_the_index(path in r"(/|\.\.|%2e|%2f|\\|@|other\.test|[?#;]){0,9}") {
            if let Some(target) = routes().target(&format!("/secret/1/npm/{path}")) {
                prop_assert!(target.url.as_str().starts_with("https://hub.test/npm"));
            }
        }

        #[test]
        fn rerouted_text_is_restored(
            text in r#"(https://hub\.test|https://other\.test|/npm|/pypi|/a|[" \n,é]){0,12}"#,
        ) {
            let routes = routes();
            prop_assert_eq!(routes.restore(&routes.reroute(&text)), text);
        }
    }
}
