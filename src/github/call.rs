//! One request to the API and its answer, as plain values.

use std::time::Duration;

use http::{HeaderMap, Method, StatusCode};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use url::Url;

use super::error::{Error, ErrorKind, Grant, Result};

/// What repeating a call would do, which decides whether a failure is retried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    /// Nothing changes.
    Reads,
    /// A second time changes nothing more.
    Sets,
    /// A second time makes a second copy.
    Adds,
}

#[derive(Clone)]
pub(super) struct Call {
    /// What the call is for, to follow "could not".
    pub action: &'static str,
    pub method: Method,
    pub url: Url,
    pub body: Option<Value>,
    pub effect: Effect,
    pub needs: Option<Grant>,
}

impl Call {
    pub fn get(action: &'static str, url: Url) -> Self {
        Self { action, method: Method::GET, url, body: None, effect: Effect::Reads, needs: None }
    }

    pub fn post(action: &'static str, url: Url, body: impl Serialize) -> Self {
        let body = serde_json::to_value(body).expect("request bodies have string keys");
        Self {
            method: Method::POST,
            body: Some(body),
            effect: Effect::Adds,
            ..Self::get(action, url)
        }
    }

    pub fn patch(action: &'static str, url: Url, body: impl Serialize) -> Self {
        Self { method: Method::PATCH, effect: Effect::Sets, ..Self::post(action, url, body) }
    }

    pub fn effect(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    pub fn needs(self, grant: Grant) -> Self {
        Self { needs: Some(grant), ..self }
    }

    pub fn query(mut self, key: &str, value: &str) -> Self {
        self.url.query_pairs_mut().append_pair(key, value);
        self
    }

    pub fn error(&self, kind: ErrorKind, detail: impl std::fmt::Display) -> Error {
        Error::new(kind, self.action, detail).needing(self.needs)
    }

    /// Reads a successful answer. A write whose answer was garbled on the way may still have been stored.
    pub fn decode<T: DeserializeOwned>(&self, answer: &Answer) -> Result<T> {
        serde_json::from_str(&answer.body).map_err(|cause| {
            let kind = match self.effect {
                Effect::Adds => ErrorKind::MaybeLanded,
                Effect::Reads | Effect::Sets => ErrorKind::Unexpected,
            };
            self.error(kind, format_args!("its answer is unreadable ({cause})"))
        })
    }
}

pub(super) struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: String,
}

impl Answer {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The address that the `Link` header gives for the next page.
    pub fn next_page(&self) -> Option<&str> {
        self.header("link")?.split('<').find_map(|link| {
            let (target, parameters) = link.split_once('>')?;
            parameters.contains(r#"rel="next""#).then_some(target)
        })
    }

    /// How long the headers ask us to stay away, at `now` seconds since the epoch.
    pub fn requested_wait(&self, now: i64) -> Option<Duration> {
        let number = |name| self.header(name)?.trim().parse::<i64>().ok();
        let seconds = number("retry-after").or_else(|| {
            // One more second, since the reset time is rounded down.
            let reset = number("x-ratelimit-reset").filter(|_| self.is_exhausted())?;
            Some(reset.saturating_sub(now).saturating_add(1))
        })?;
        Some(Duration::from_secs(seconds.clamp(1, 24 * 60 * 60).unsigned_abs()))
    }

    pub fn is_rate_limit(&self) -> bool {
        match self.status {
            StatusCode::TOO_MANY_REQUESTS => true,
            StatusCode::FORBIDDEN => {
                self.header("retry-after").is_some()
                    || self.is_exhausted()
                    || self.body.to_ascii_lowercase().contains("rate limit")
            }
            StatusCode::OK => super::graphql::is_rate_limited(&self.body),
            _ => false,
        }
    }

    fn is_exhausted(&self) -> bool {
        self.header("x-ratelimit-remaining") == Some("0")
    }

    /// The status and GitHub's explanation, whose `errors` hold strings or objects.
    pub fn complaint(&self) -> String {
        let body: Value = serde_json::from_str(&self.body).unwrap_or_default();
        let errors = body["errors"].as_array().into_iter().flatten();
        let reasons: Vec<&str> = std::iter::once(&body)
            .chain(errors)
            .filter_map(|error| {
                error.as_str().or(error["message"].as_str()).or(error["code"].as_str())
            })
            .collect();
        if reasons.is_empty() {
            return self.status.to_string();
        }
        format!("{} {}", self.status.as_u16(), reasons.join(": "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(status: u16, headers: &[(&'static str, &str)], body: &str) -> Answer {
        let headers =
            headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        Answer {
            status: status.try_into().unwrap(),
            headers: headers.collect(),
            body: body.to_owned(),
        }
    }

    #[test]
    fn a_403_is_a_rate_limit_only_when_it_says_so() {
        assert!(answer(403, &[("retry-after", "3")], "").is_rate_limit());
        assert!(answer(403, &[("x-ratelimit-remaining", "0")], "").is_rate_limit());
        assert!(answer(403, &[], "You have exceeded a secondary rate limit").is_rate_limit());
        assert!(!answer(403, &[("x-ratelimit-remaining", "9")], "Not accessible").is_rate_limit());
        assert!(!answer(200, &[("x-ratelimit-remaining", "0")], "[]").is_rate_limit());
    }

    #[test]
    fn retry_after_wins_over_the_reset_time_which_counts_only_when_nothing_remains() {
        let wait =
            |headers| answer(403, headers, "").requested_wait(100).map(|wait| wait.as_secs());
        let reset = ("x-ratelimit-reset", "130");
        let (none_left, some_left) =
            (("x-ratelimit-remaining", "0"), ("x-ratelimit-remaining", "5"));
        let cases = [
            (vec![("retry-after", "7"), none_left, reset], Some(7)),
            (vec![none_left, reset], Some(31)),
            (vec![none_left, ("x-ratelimit-reset", "50")], Some(1)),
            (vec![some_left, reset], None),
        ];
        for (headers, expected) in &cases {
            assert_eq!(wait(headers), *expected, "{headers:?}");
        }
    }

    #[test]
    fn the_next_page_is_found_among_other_links() {
        let link = r#"<https://h/x?page=1>; rel="prev", <https://h/x?a=1,2&page=3>; rel="next""#;
        assert_eq!(
            answer(200, &[("link", link)], "").next_page(),
            Some("https://h/x?a=1,2&page=3")
        );
        assert_eq!(answer(200, &[("link", r#"<https://h/x>; rel="first""#)], "").next_page(), None);
    }

    #[test]
    fn complaints_come_as_strings_objects_or_html() {
        let body = r#"{"message":"Validation Failed","errors":["one",{"message":"two"},{"code":"three"}]}"#;
        assert_eq!(answer(422, &[], body).complaint(), "422 Validation Failed: one: two: three");
        assert_eq!(answer(502, &[], "<html>").complaint(), "502 Bad Gateway");
    }
}
