//! Streams the log of a job. GitHub redirects to a signed address, which is itself a secret.

use std::time::Duration;

use http::{StatusCode, header::LOCATION};
use reqwest::Response;
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::{
    call::{Answer, Call},
    client::Client,
    error::{ErrorKind, Result},
    ids::CheckRunId,
    retry::retrying_reads,
};
use crate::domain::repair::ci::{failure::MissingLog, log::LogReader};

/// What lies beyond these limits is not read.
const MAX_BYTES: usize = 256 << 20;
const MAX_TIME: Duration = Duration::from_mins(2);
const MAX_REDIRECTS: usize = 4;

impl Client {
    pub fn job_log(&self, job: CheckRunId) -> Result<std::result::Result<LogReader, MissingLog>> {
        let call = Call::get("read a job's log", self.route(&format!("actions/jobs/{job}/logs")));
        retrying_reads(|| {
            let token = self.token()?;
            self.session.api.block_on(self.download(&call, &token))
        })
    }

    async fn download(
        &self,
        call: &Call,
        token: &SecretString,
    ) -> Result<std::result::Result<LogReader, MissingLog>> {
        let unavailable =
            |why: reqwest::Error| call.error(ErrorKind::Unavailable, why.without_url());
        let (mut url, mut is_api) = (call.url.clone(), true);
        for _ in 0..=MAX_REDIRECTS {
            let request = self.session.api.downloads.get(url.clone()).timeout(MAX_TIME);
            let request = if is_api { request.bearer_auth(token.expose_secret()) } else { request };
            let response = request.send().await.map_err(unavailable)?;
            let status = response.status();
            if let Some(next) = redirect(&response, &url) {
                // Only a renamed repository redirects within the API. Storage refuses the token.
                is_api &= status == StatusCode::MOVED_PERMANENTLY && next.origin() == url.origin();
                url = next;
                continue;
            }
            let answer =
                Answer { status, headers: response.headers().clone(), body: String::new() };
            return match status {
                _ if status.is_success() => read(response).await.map(Ok).map_err(unavailable),
                _ if status.is_server_error() || answer.is_rate_limit() => {
                    Err(call.error(ErrorKind::Unavailable, status))
                }
                StatusCode::FORBIDDEN if is_api => Ok(Err(MissingLog::Forbidden)),
                StatusCode::GONE => Ok(Err(MissingLog::Expired)),
                _ => Ok(Err(MissingLog::Absent)),
            };
        }
        Ok(Err(MissingLog::Absent))
    }
}

/// Where `response` leads, unless that is from HTTPS to anything less.
fn redirect(response: &Response, from: &Url) -> Option<Url> {
    let place = response.headers().get(LOCATION).filter(|_| response.status().is_redirection())?;
    let next = from.join(place.to_str().ok()?).ok()?;
    (next.scheme() == "https" || next.scheme() == from.scheme()).then_some(next)
}

async fn read(mut response: Response) -> reqwest::Result<LogReader> {
    let (mut reader, mut bytes) = (LogReader::default(), 0);
    while bytes < MAX_BYTES {
        match response.chunk().await {
            Ok(Some(chunk)) => {
                bytes += chunk.len();
                reader.read(&chunk);
            }
            Err(error) if !error.is_timeout() => return Err(error),
            Ok(None) | Err(_) => break,
        }
    }
    Ok(reader)
}
