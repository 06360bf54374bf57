//! The repository: where its git lives, and what people may do in it.

use jiff::Timestamp;
use serde::Deserialize;
use url::Url;

use super::{
    actor::Actor,
    api::web_url,
    call::Call,
    client::Client,
    error::{Error, ErrorKind, Result},
    ids::RepoName,
    wire::or_none,
};

#[derive(Clone, Debug, Deserialize)]
pub struct Repository {
    pub full_name: RepoName,
    pub default_branch: Option<String>,
    /// When any of its branches was last pushed to, by GitHub's clock.
    #[serde(default, deserialize_with = "or_none")]
    pub pushed_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "or_none")]
    html_url: Option<Url>,
    /// Private, so that only [`Client::git_url`] can hand it out.
    clone_url: Option<String>,
}

impl Client {
    pub fn repository(&self) -> Result<Repository> {
        self.session.fetch(&Call::get("read the repository", self.route("")))
    }

    /// Asks GitHub now; nothing is cached, since access can be withdrawn at any time.
    pub fn can_write(&self, actor: &Actor) -> Result<bool> {
        #[derive(Deserialize)]
        struct Access {
            permission: String,
        }

        let login = actor.to_string();
        let url = self.route_to(["collaborators", &login, "permission"]);
        match self.session.fetch(&Call::get("look up a permission", url)) {
            // GitHub folds a custom role into the one that it is based on.
            Ok(Access { permission }) => Ok(matches!(&*permission, "admin" | "maintain" | "write")),
            Err(error) if error.kind == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Where to fetch and push `repository`. The token goes there, so it must be GitHub's own host.
    pub fn git_url(&self, repository: &Repository) -> Result<Url> {
        let clone_url = match &repository.clone_url {
            None if repository.full_name == *self.repo() => self.repository()?.clone_url,
            given => given.clone(),
        };
        let url = clone_url.and_then(|url| Url::parse(&url).ok());
        url.filter(|url| is_on_github(url, self.session.api.rest_url())).ok_or_else(|| {
            let detail = format!(
                "the clone_url of {} is not on the API's host; check github.api_url",
                repository.full_name
            );
            Error::new(ErrorKind::Unexpected, "use the git remote", detail)
        })
    }

    /// The repository's page, without a trailing slash, to build links on.
    pub fn page_url(&self, repository: &Repository) -> String {
        match &repository.html_url {
            Some(url) => url.as_str().trim_end_matches('/').to_owned(),
            None => format!("{}{}", self.session.api.web_url(), repository.full_name),
        }
    }
}

fn is_on_github(remote: &Url, api: &Url) -> bool {
    let no_less_secure = remote.scheme() == "https" || remote.scheme() == api.scheme();
    let same_host = remote.host() == api.host() || remote.host() == web_url(api).host();
    no_less_secure && same_host && remote.username().is_empty() && remote.password().is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_must_be_on_the_apis_host_or_that_host_less_api() {
        let allowed =
            |remote: &str, api: &str| is_on_github(&remote.parse().unwrap(), &api.parse().unwrap());
        assert!(allowed("https://github.com/a/b.git", "https://api.github.com"));
        assert!(allowed("https://git.example/a/b.git", "https://git.example/api/v3"));
        assert!(allowed("http://127.0.0.1:9/a/b.git", "http://127.0.0.1:8"));
        for remote in [
            "http://github.com/a/b.git",
            "https://github.com.example/a/b.git",
            "https://notgithub.com/a/b.git",
            "https://github.com@git.example/a/b.git",
            "https://user@github.com/a/b.git",
            "ssh://github.com/a/b.git",
            "file:///srv/b.git",
        ] {
            assert!(!allowed(remote, "https://api.github.com"), "{remote}");
        }
    }
}
