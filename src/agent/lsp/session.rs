//! Requests to a language server, between which we attend to whatever it sends.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use lsp_server::{ErrorCode, Message, Notification, Request, Response, ResponseError};
use serde_json::Value;

use super::{inbox::Inbox, wire::Wire};

/// A server may decline a request while it works. It is asked this often, with a pause between.
const ATTEMPTS: usize = 3;
const PAUSE: Duration = Duration::from_millis(300);

/// An error from any method means that the server is of no further use.
pub struct Session {
    pub wire: Wire,
    pub inbox: Inbox,
    /// How long one answer may take.
    pub patience: Duration,
    last_id: i32,
}

impl Session {
    pub fn new(wire: Wire, inbox: Inbox, patience: Duration) -> Self {
        Self { wire, inbox, patience, last_id: 0 }
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.wire.send(Notification { method: method.to_owned(), params });
    }

    /// The server's answer, or its refusal. It fails if there is neither within `limit`.
    pub fn request(
        &mut self,
        method: &str,
        params: Value,
        limit: Duration,
    ) -> Result<Result<Value, ResponseError>> {
        self.last_id += 1;
        self.wire.send(Request { id: self.last_id.into(), method: method.to_owned(), params });
        let deadline = Instant::now() + limit;
        while let Some(message) = self.wire.receive(deadline)? {
            match self.attend(message) {
                Some(answer) if answer.id == self.last_id.into() => {
                    return Ok(answer.response_result);
                }
                _ if Instant::now() > deadline => break,
                _ => {}
            }
        }
        bail!("it did not answer in time")
    }

    /// Like [`Self::request`], but asks again if the server was still loading the project.
    pub fn ask(&mut self, method: &str, params: &Value) -> Result<Result<Value, ResponseError>> {
        let is_passing = |error: &ResponseError| {
            [ErrorCode::ContentModified as i32, ErrorCode::ServerCancelled as i32]
                .contains(&error.code)
        };
        for _ in 1..ATTEMPTS {
            let answer = self.request(method, params.clone(), self.patience)?;
            if self.inbox.work.is_empty() && !answer.as_ref().is_err_and(is_passing) {
                return Ok(answer);
            }
            self.wait_for_work()?;
            self.listen(PAUSE, |_| false)?;
        }
        self.request(method, params.clone(), self.patience)
    }

    /// Waits for the work that the server has announced. Work that takes too long is forgotten, so
    /// that it is waited for only once.
    pub fn wait_for_work(&mut self) -> Result<()> {
        self.listen(self.patience, |inbox| inbox.work.is_empty())?;
        self.inbox.work.clear();
        Ok(())
    }

    /// Attends to the server until `is_done` or for `limit`, and says whether it is done.
    pub fn listen(&mut self, limit: Duration, is_done: impl Fn(&Inbox) -> bool) -> Result<bool> {
        let deadline = Instant::now() + limit;
        while !is_done(&self.inbox) {
            if Instant::now() > deadline {
                return Ok(false);
            }
            if let Some(message) = self.wire.receive(deadline)? {
                self.attend(message);
            }
        }
        Ok(true)
    }

    /// Attends to what the server has sent since we last listened.
    pub fn catch_up(&mut self) -> Result<()> {
        const LULL: Duration = Duration::from_millis(5);
        let deadline = Instant::now() + self.patience;
        while let Some(message) = self.wire.receive(Instant::now() + LULL)? {
            self.attend(message);
            if Instant::now() > deadline {
                bail!("it sent too much");
            }
        }
        Ok(())
    }

    /// Deals with a request or a notification, and hands back a response.
    fn attend(&mut self, message: Message) -> Option<Response> {
        match message {
            Message::Request(request) => self.wire.send(self.inbox.answer(request)),
            Message::Notification(notification) => self.inbox.note(notification),
            Message::Response(response) => return Some(response),
        }
        None
    }
}
