//! What went wrong with a request, and whether another try can help.

use std::{sync::LazyLock, time::Duration};

use http::{HeaderMap, StatusCode};
use regex::Regex;
use serde_json::Value;

use crate::{
    agent::{Fault, ModelSettings, fence::safe_line},
    domain::text::pattern,
};

/// Providers send these as 429 too, but only money cures them.
const FINAL_QUOTA_ERRORS: [&str; 3] =
    ["exceeded_current_quota_error", "insufficient_quota", "enforced_spend_limit_reached"];

#[derive(Debug, PartialEq)]
pub struct Failure {
    pub kind: FailureKind,
    /// Follows "the model".
    what: String,
}

#[derive(Debug, PartialEq)]
pub enum FailureKind {
    /// A later request may succeed, perhaps after the time that the provider named.
    Temporary(Option<Duration>),
    /// The key has reached a limit, which lifts after this time at the earliest.
    RateLimited(Duration),
    /// No request will succeed.
    Lasting,
    /// This request will not succeed.
    ThisRequest,
}

impl Failure {
    pub fn of_status(status: StatusCode, headers: &HeaderMap, body: &str) -> Self {
        let (kind, advice) = classify(status.as_u16(), retry_after(headers), body);
        let json = serde_json::from_str(body).unwrap_or_default();
        let message = error_in(&json).and_then(message).unwrap_or(body);
        Self { kind, what: format!("answered {}{advice}: {message}", status.as_u16()) }
    }

    /// The error that `event` reports, if it does. Such an error comes under status 200.
    pub fn in_event(event: &Value) -> Option<Self> {
        let error = error_in(event)?;
        let text = error.to_string();
        let status = match error["code"].as_u64() {
            Some(code @ 400..600) => code as u16,
            _ if text.contains("rate_limit") || text.contains("too_many_requests") => 429,
            _ if text.contains("invalid_request_error") => 400,
            _ => 500,
        };
        let (kind, advice) = classify(status, None, &text);
        let message = message(error).unwrap_or(&text);
        Some(Self { kind, what: format!("answered with an error{advice}: {message}") })
    }

    pub fn not_json() -> Self {
        Self::temporary("answered with no JSON (check model.base_url)")
    }

    pub fn broken_off() -> Self {
        Self::temporary("broke off its reply")
    }

    pub fn silent() -> Self {
        let what = "was silent for too long (model.timeout_seconds)".to_owned();
        Self { kind: FailureKind::Lasting, what }
    }

    pub fn too_long() -> Self {
        let what = "sent a reply over the limit of 4 MiB of text or 64 MiB of stream".to_owned();
        Self { kind: FailureKind::ThisRequest, what }
    }

    fn temporary(what: impl Into<String>) -> Self {
        Self { kind: FailureKind::Temporary(None), what: what.into() }
    }

    pub fn into_fault(self, settings: &ModelSettings) -> Fault {
        let reason = safe_line(&format!("the model {}", settings.hide_key(&self.what)));
        match self.kind {
            FailureKind::ThisRequest => Fault::Failed(reason),
            _ => Fault::Unavailable(reason),
        }
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        // The URL may hold a key.
        let error = anyhow::Error::new(error.without_url());
        Self::temporary(format!("cannot be reached: {}", error.root_cause()))
    }
}

/// The kind of a failure, and advice to put before the provider's message.
fn classify(status: u16, asked: Option<Duration>, body: &str) -> (FailureKind, &'static str) {
    const KEY: &str = " (check the key and its account)";
    match status {
        _ if FINAL_QUOTA_ERRORS.iter().any(|kind| body.contains(kind)) => {
            (FailureKind::Lasting, " (the quota is used up)")
        }
        401..=403 => (FailureKind::Lasting, KEY),
        // This is how Gemini refuses a key.
        400 if body.contains("API_KEY_INVALID") => (FailureKind::Lasting, KEY),
        300..400 | 404 | 405 => (FailureKind::Lasting, " (check model.base_url and model.name)"),
        // One request is larger than all that OpenAI lets the key send in a minute.
        429 if body.contains("Request too large") => {
            (FailureKind::ThisRequest, " (lower model.context_tokens)")
        }
        429 => (FailureKind::RateLimited(asked.max(wait_named_in(body)).unwrap_or_default()), ""),
        408 | 409 | 500.. => (FailureKind::Temporary(asked), ""),
        _ => (FailureKind::ThisRequest, ""),
    }
}

/// The error in a body or an event of any of the APIs.
fn error_in(json: &Value) -> Option<&Value> {
    let nested = [&json["error"], &json["response"]["error"], &json["choices"][0]["error"]];
    let nested = nested.into_iter().find(|error| error.is_object() || error.is_string());
    nested.or((json["type"] == "error").then_some(json))
}

fn message(error: &Value) -> Option<&str> {
    error["message"].as_str().or(error.as_str())
}

/// `Retry-After`, as seconds or as a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(http::header::RETRY_AFTER)?.to_str().ok()?;
    let seconds = value.parse().ok().or_else(|| {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
        Some(date.duration_since(jiff::Timestamp::now()).as_secs_f64())
    })?;
    Duration::try_from_secs_f64(seconds).ok()
}

/// The longest wait that a rate limit's body implies. Gemini and Kimi name a delay. Kimi's may be far
/// too short for the requests that it allows in a minute, which it names too.
fn wait_named_in(body: &str) -> Option<Duration> {
    static LIMIT: LazyLock<Regex> = LazyLock::new(|| {
        let delay = r#"(?:"retryDelay": ?"|try again after )(?<delay>[0-9.]+) ?s"#;
        pattern(&format!("max RPM: (?<rate>[0-9]+)|{delay}"))
    });
    let waits = LIMIT.captures_iter(body).filter_map(|found| {
        let number = |name: &str| found.name(name)?.as_str().parse::<f64>().ok();
        Duration::try_from_secs_f64(number("delay").or_else(|| Some(60.0 / number("rate")?))?).ok()
    });
    waits.max()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{FailureKind::*, *};

    fn kind(status: u16, retry_after: &'static str, body: &str) -> FailureKind {
        let header = (http::header::RETRY_AFTER, http::HeaderValue::from_static(retry_after));
        let status = StatusCode::from_u16(status).unwrap();
        Failure::of_status(status, &HeaderMap::from_iter([header]), body).kind
    }

    #[test]
    fn only_a_rate_limit_earns_a_long_wait() {
        let minute = Duration::from_secs(60);
        assert_eq!(kind(429, "60", ""), RateLimited(minute));
        assert_eq!(kind(529, "60", ""), Temporary(Some(minute)));
        assert_eq!(kind(429, "60", "insufficient_quota"), Lasting);
        assert_eq!(kind(429, "60", "Request too large for gpt-5.5"), ThisRequest);
        assert_eq!(kind(400, "60", ""), ThisRequest);
        assert_eq!(kind(400, "", r#"{"reason": "API_KEY_INVALID"}"#), Lasting);
    }

    #[test]
    fn retry_after_may_be_a_date_or_nonsense() {
        let date = kind(429, "Fri, 01 Jan 2100 00:00:00 GMT", "");
        assert!(matches!(date, RateLimited(wait) if !wait.is_zero()));
        for nonsense in ["soon", "-1", "NaN", "1e400"] {
            assert_eq!(kind(429, nonsense, "max RPM: 0"), RateLimited(Duration::ZERO));
        }
    }

    #[test]
    fn a_limit_in_the_body_outweighs_shorter_advice() {
        let kimi = "request reached organization max RPM: 3, please try again after 1 seconds";
        assert_eq!(kind(429, "1", kimi), RateLimited(Duration::from_secs(20)));
        for limit in ["max RPM: 200", "max concurrency: 1"] {
            let kimi = format!("{limit}, please try again after 45 seconds");
            assert_eq!(kind(429, "", &kimi), RateLimited(Duration::from_secs(45)));
        }
        assert_eq!(kind(429, "", r#""retryDelay": "34s""#), RateLimited(Duration::from_secs(34)));
    }

    #[test]
    fn an_error_inside_a_stream_is_read_like_a_status() {
        let failed = json!({"code": "rate_limit_exceeded"});
        for (event, kind) in [
            (json!({"error": {"type": "overloaded_error"}}), Some(Temporary(None))),
            (json!({"choices": [{"error": {"code": 402}}]}), Some(Lasting)),
            (json!({"type": "error", "code": "insufficient_quota"}), Some(Lasting)),
            (json!({"response": {"error": failed}}), Some(RateLimited(Duration::ZERO))),
            (json!({"response": {"error": null}}), None),
        ] {
            assert_eq!(Failure::in_event(&event).map(|failure| failure.kind), kind, "{event}");
        }
    }
}
