//! The connection to one GitHub: its addresses, and a single exchange with no retry.

use std::time::Duration;

use anyhow::ensure;
use http::{
    HeaderValue,
    header::{ACCEPT, AUTHORIZATION, USER_AGENT},
};
use octocrab::Octocrab;
use reqwest::redirect::Policy;
use secrecy::{ExposeSecret, SecretString};
use tokio::runtime::Handle;
use url::Url;

use super::{
    call::{Answer, Call},
    settings::Settings,
};
use crate::http_client;

/// GitHub itself gives up on a request after ten seconds.
const EXCHANGE_TIMEOUT: Duration = Duration::from_secs(30);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// A pool of connections to github.com or to one Enterprise Server. Clones share it.
#[derive(Clone)]
pub struct Api {
    http: Octocrab,
    /// For bodies that are streamed. It follows no redirect.
    pub(super) downloads: reqwest::Client,
    runtime: Handle,
    rest: Url,
    graphql: Url,
    pub(super) write_spacing: Duration,
    pub(super) max_rate_limit_wait: Duration,
}

impl Api {
    pub fn new(settings: &Settings, runtime: Handle) -> anyhow::Result<Self> {
        let rest = settings.api_url.clone();
        ensure!(
            matches!(rest.scheme(), "http" | "https")
                && rest.username().is_empty()
                && rest.password().is_none(),
            "github.api_url must be an http(s) address without credentials, such as https://HOST/api/v3"
        );
        // octocrab follows redirects itself, and drops the token when they leave the origin.
        let client =
            http_client::builder().connect_timeout(CONNECT_TIMEOUT).redirect(Policy::none());
        let downloads = client.build()?;
        let http = {
            // octocrab spawns its worker as it is built.
            let _inside = runtime.enter();
            Octocrab::builder().build_with_reqwest(downloads.clone())?
        };
        Ok(Self {
            http,
            downloads,
            runtime,
            graphql: graphql_url(&rest),
            rest,
            write_spacing: Duration::from_millis(settings.write_spacing_ms),
            max_rate_limit_wait: Duration::from_secs(settings.max_rate_limit_wait_seconds),
        })
    }

    /// Uses the GraphQL address that an Actions runner gives, in place of the derived one.
    pub fn with_graphql_url(self, graphql: Url) -> Self {
        Self { graphql, ..self }
    }

    /// The address of the web site, which also serves git.
    pub fn web_url(&self) -> Url {
        web_url(&self.rest)
    }

    pub(super) fn rest_url(&self) -> &Url {
        &self.rest
    }

    pub(super) fn graphql_url(&self) -> Url {
        self.graphql.clone()
    }

    /// The address of a REST route. Each segment is escaped, so that none can change the route.
    pub(super) fn route<'a>(&self, segments: impl IntoIterator<Item = &'a str>) -> Url {
        let mut url = self.rest.clone();
        url.path_segments_mut().expect("http URLs have paths").pop_if_empty().extend(segments);
        url
    }

    pub(super) fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        self.runtime.block_on(future)
    }

    /// Sends the call once. The error is the network's.
    pub(super) fn exchange(
        &self,
        call: &Call,
        token: Option<&SecretString>,
    ) -> anyhow::Result<Answer> {
        let mut request = http::Request::builder()
            .method(call.method.clone())
            .uri(call.url.as_str())
            .header(ACCEPT, "application/vnd.github+json")
            .header(USER_AGENT, http_client::USER_AGENT);
        if let Some(token) = token {
            let mut bearer = HeaderValue::try_from(format!("Bearer {}", token.expose_secret()))?;
            bearer.set_sensitive(true);
            request = request.header(AUTHORIZATION, bearer);
        }
        let request = self.http.build_request(request, call.body.as_ref())?;
        let exchange = async {
            let response = self.http.send(request).await?;
            let (status, headers) = (response.status(), response.headers().clone());
            let body = self.http.body_to_string(response).await?;
            anyhow::Ok(Answer { status, headers, body })
        };
        self.block_on(async { tokio::time::timeout(EXCHANGE_TIMEOUT, exchange).await })?
    }
}

/// Enterprise Server has GraphQL beside `/api/v3`, not under it.
fn graphql_url(rest: &Url) -> Url {
    let path = rest.path().trim_end_matches('/');
    let mut url = rest.clone();
    url.set_path(&format!("{}/graphql", path.strip_suffix("/v3").unwrap_or(path)));
    url
}

pub(super) fn web_url(rest: &Url) -> Url {
    let mut url = rest.clone();
    url.set_path("");
    match rest.domain().and_then(|host| host.strip_prefix("api.")) {
        Some(host) if url.set_host(Some(host)).is_err() => rest.clone(),
        _ => url,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_addresses_follow_from_the_rest_address() {
        let cases = [
            ("https://api.github.com", "https://api.github.com/graphql", "https://github.com/"),
            (
                "https://git.example/api/v3/",
                "https://git.example/api/graphql",
                "https://git.example/",
            ),
            (
                "https://api.acme.ghe.com",
                "https://api.acme.ghe.com/graphql",
                "https://acme.ghe.com/",
            ),
            ("http://127.0.0.1:8080", "http://127.0.0.1:8080/graphql", "http://127.0.0.1:8080/"),
        ];
        for (rest, graphql, web) in cases {
            let rest = Url::parse(rest).unwrap();
            assert_eq!(graphql_url(&rest).as_str(), graphql);
            assert_eq!(web_url(&rest).as_str(), web);
        }
    }
}
