//! The one place where calls are repeated, and where lists are followed to their end.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use http::StatusCode;
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;

use super::{
    api::Api,
    call::{Answer, Call, Effect},
    credentials::Credentials,
    error::{Error, ErrorKind, Result},
    pacing::{Pace, RateLimitPause},
};

const ATTEMPTS: u32 = 5;
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
/// What GitHub asks for when a rate limit names no time.
const UNSTATED_LIMIT: Duration = Duration::from_secs(60);
/// Far more than any list that we read; it ends a `Link` header that points in a circle.
pub(super) const MAX_PAGES: usize = 500;

/// Makes a write that must not be doubled, such as a comment.
///
/// When `write` gets no clear answer, `find` looks for it, usually by a marker in its body. Only if it is not
/// there is it made again.
pub fn exactly_once<T>(
    mut write: impl FnMut() -> Result<T>,
    mut find: impl FnMut() -> Result<Option<T>>,
) -> Result<T> {
    let mut attempt = 1;
    loop {
        let unclear = match write() {
            Err(error) if error.kind == ErrorKind::MaybeLanded => error,
            settled => return settled,
        };
        // GitHub may still be storing it.
        std::thread::sleep(backoff(attempt));
        match find() {
            Ok(Some(found)) => return Ok(found),
            Ok(None) if attempt < ATTEMPTS => attempt += 1,
            // Whatever stopped the search, the caller must not conclude that the write was refused.
            Ok(None) | Err(_) => return Err(unclear),
        }
    }
}

/// Repeats a `read` that is no [`Call`] with a JSON answer, while GitHub is unavailable.
pub(super) fn retrying_reads<T>(mut read: impl FnMut() -> Result<T>) -> Result<T> {
    for attempt in 1..ATTEMPTS {
        match read() {
            Err(error) if error.kind == ErrorKind::Unavailable => {
                std::thread::sleep(backoff(attempt))
            }
            settled => return settled,
        }
    }
    read()
}

/// Doubles with each attempt, with jitter so that workers that failed together don't return together.
fn backoff(attempt: u32) -> Duration {
    (FIRST_BACKOFF * 2u32.pow(attempt - 1)).mul_f64(1.0 + fastrand::f64() / 2.0)
}

/// Calls made with one set of credentials.
#[derive(Clone)]
pub(super) struct Session {
    pub api: Api,
    pub credentials: Credentials,
    pub rate_limit: Arc<RateLimitPause>,
    /// Ends a wait for a rate limit. Calls still go out, so that a cancelled run can say so.
    pub cancel: CancellationToken,
    pace: Arc<Pace>,
}

impl Session {
    pub fn new(api: Api, credentials: Credentials) -> Self {
        Self {
            api,
            credentials,
            rate_limit: Arc::default(),
            cancel: CancellationToken::new(),
            pace: Arc::default(),
        }
    }

    /// Makes the call and reads its answer.
    pub fn fetch<T: DeserializeOwned>(&self, call: &Call) -> Result<T> {
        call.decode(&self.send(call)?)
    }

    /// Reads every page of a list.
    pub fn list<T: DeserializeOwned>(&self, call: Call) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.pages(call, |page: Vec<T>| {
            items.extend(page);
            true
        })?;
        Ok(items)
    }

    /// Hands pages to `wants_more` until it returns false or they end.
    pub fn pages<Page: DeserializeOwned>(
        &self,
        call: Call,
        mut wants_more: impl FnMut(Page) -> bool,
    ) -> Result<()> {
        let mut call = call.query("per_page", "100");
        for _ in 0..MAX_PAGES {
            let answer = self.send(&call)?;
            let more = wants_more(call.decode(&answer)?);
            let Some(link) = answer.next_page().filter(|_| more) else {
                return Ok(());
            };
            // The token goes wherever the link leads.
            let next = call.url.join(link).ok().filter(|next| next.origin() == call.url.origin());
            call.url = next.ok_or_else(|| {
                call.error(ErrorKind::Unexpected, "its next page is on another host")
            })?;
        }
        Err(call.error(ErrorKind::Unexpected, "its pages never end"))
    }

    /// Makes the call until it succeeds, is refused, or repeating it is unsafe or hopeless.
    pub fn send(&self, call: &Call) -> Result<Answer> {
        if call.effect != Effect::Reads {
            std::thread::sleep(self.pace.book(Instant::now(), self.api.write_spacing));
        }
        let mut patience = self.api.max_rate_limit_wait;
        let mut renewed = false;
        let mut attempt = 1;
        loop {
            patience -= self.sit_out_rate_limit(call, patience)?;
            let token = self.credentials.token()?;
            let error = match self.api.exchange(call, token.as_ref()) {
                Ok(answer) if answer.is_rate_limit() => {
                    self.note_rate_limit(call, &answer, attempt)
                }
                Ok(answer) if answer.status.is_success() => return Ok(answer),
                Ok(answer) => refusal(call, &answer, token.as_ref()),
                Err(cause) => call.error(outage(call), cause.root_cause()),
            };
            match error.kind {
                _ if attempt == ATTEMPTS => return Err(error),
                // A limited or unauthorised write was not stored, so it is as safe to repeat as a read.
                ErrorKind::RateLimited { .. } => {}
                ErrorKind::Unauthorized if !renewed && self.credentials.renew() => renewed = true,
                ErrorKind::Unavailable => std::thread::sleep(backoff(attempt)),
                _ => return Err(error),
            }
            tracing::debug!(%error, attempt, "retrying");
            attempt += 1;
        }
    }

    fn note_rate_limit(&self, call: &Call, answer: &Answer, attempt: u32) -> Error {
        let stated = answer.requested_wait(jiff::Timestamp::now().as_second());
        let wait = stated.unwrap_or(UNSTATED_LIMIT * 2u32.pow(attempt - 1));
        self.rate_limit.extend(Instant::now() + wait);
        rate_limited(call, wait)
    }

    /// Waits until calls are welcome again, and says how long that took.
    fn sit_out_rate_limit(&self, call: &Call, patience: Duration) -> Result<Duration> {
        let wait = self.rate_limit.remaining(Instant::now());
        if wait.is_zero() {
            return Ok(wait);
        }
        if wait > patience {
            return Err(rate_limited(call, wait));
        }
        tracing::warn!("waiting {:.0} s for GitHub's rate limit", wait.as_secs_f64());
        let slept = self
            .api
            .block_on(async { self.cancel.run_until_cancelled(tokio::time::sleep(wait)).await });
        slept.map(|()| wait).ok_or_else(|| rate_limited(call, wait))
    }
}

fn rate_limited(call: &Call, wait: Duration) -> Error {
    call.error(ErrorKind::RateLimited { wait }, "the rate limit is used up")
}

/// What it means that GitHub gave no clear answer.
fn outage(call: &Call) -> ErrorKind {
    match call.effect {
        Effect::Reads | Effect::Sets => ErrorKind::Unavailable,
        Effect::Adds => ErrorKind::MaybeLanded,
    }
}

fn refusal(call: &Call, answer: &Answer, token: Option<&SecretString>) -> Error {
    let kind = match answer.status {
        StatusCode::UNAUTHORIZED => ErrorKind::Unauthorized,
        StatusCode::FORBIDDEN => ErrorKind::Forbidden,
        StatusCode::NOT_FOUND | StatusCode::GONE => ErrorKind::NotFound,
        StatusCode::UNPROCESSABLE_ENTITY => ErrorKind::Unprocessable,
        StatusCode::REQUEST_TIMEOUT => outage(call),
        status if status.is_server_error() => outage(call),
        _ => ErrorKind::Unexpected,
    };
    let mut complaint = answer.complaint();
    // A proxy may quote the request.
    if let Some(token) = token {
        complaint = complaint.replace(token.expose_secret(), "[token]");
    }
    call.error(kind, complaint)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(kind: ErrorKind) -> Error {
        Error::new(kind, "post", "no answer")
    }

    /// Writes that fail once with `first`, against a search that gives `found`.
    fn writes_made(first: ErrorKind, found: Result<Option<u32>>) -> (u32, Result<u32>) {
        let mut writes = 0;
        let write = || {
            writes += 1;
            if writes == 1 { Err(failure(first)) } else { Ok(writes) }
        };
        let result = exactly_once(write, || found.clone());
        (writes, result)
    }

    #[test]
    fn an_unclear_write_is_repeated_only_when_it_is_known_to_be_missing() {
        assert!(matches!(writes_made(ErrorKind::MaybeLanded, Ok(Some(7))), (1, Ok(7))));
        assert!(matches!(writes_made(ErrorKind::MaybeLanded, Ok(None)), (2, Ok(2))));
        assert!(matches!(writes_made(ErrorKind::Forbidden, Ok(None)), (1, Err(_))));

        let (writes, result) =
            writes_made(ErrorKind::MaybeLanded, Err(failure(ErrorKind::Forbidden)));
        assert_eq!((writes, result.unwrap_err().kind), (1, ErrorKind::MaybeLanded));
    }
}
