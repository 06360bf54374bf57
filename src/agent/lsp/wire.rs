//! Messages to and from a language server, with limits on what it can make us hold or wait for.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use lsp_server::Message;
use tokio_util::sync::CancellationToken;

const MOST_HEADER_BYTES: u64 = 1024;
const MOST_BODY_BYTES: usize = 8 << 20;

/// The most that a server may send during one tool call. A small message counts as a larger one.
const MOST_BYTES_A_CALL: usize = 64 << 20;
const LEAST_BYTES_A_MESSAGE: usize = 2048;

/// How many messages are read ahead. A server that sends more waits until we listen again.
const READ_AHEAD: usize = 4;
const POLL: Duration = Duration::from_millis(50);

const STOPPED: &str = "it stopped";
const NONSENSE: &str = "what it sent is not the language server protocol";

/// A thread serves each pipe, so a server that neither reads nor writes never blocks the caller.
/// The threads end when the pipes close.
pub struct Wire {
    outgoing: Sender<Message>,
    incoming: Receiver<Result<(Message, usize)>>,
    received: usize,
    cancel: CancellationToken,
}

impl Wire {
    pub fn new(
        input: impl Read + Send + 'static,
        mut output: impl Write + Send + 'static,
    ) -> io::Result<Self> {
        let (outgoing, to_write) = mpsc::channel::<Message>();
        let (deliver, incoming) = mpsc::sync_channel(READ_AHEAD);
        thread::Builder::new()
            .spawn(move || to_write.iter().try_for_each(|message| message.write(&mut output)))?;
        thread::Builder::new().spawn(move || {
            let mut input = BufReader::new(input);
            loop {
                let message = read(&mut input);
                let is_last = message.is_err();
                if deliver.send(message).is_err() || is_last {
                    break;
                }
            }
        })?;
        Ok(Self { outgoing, incoming, received: 0, cancel: CancellationToken::new() })
    }

    /// Begins a tool call, which `cancel` can end.
    pub fn begin(&mut self, cancel: &CancellationToken) {
        (self.received, self.cancel) = (0, cancel.clone());
    }

    /// A server that has stopped is noticed by [`Self::receive`].
    pub fn send(&self, message: impl Into<Message>) {
        _ = self.outgoing.send(message.into());
    }

    /// The next message, unless there is none by `deadline`.
    pub fn receive(&mut self, deadline: Instant) -> Result<Option<Message>> {
        loop {
            ensure!(!self.cancel.is_cancelled(), "the task was cancelled");
            let left = deadline.saturating_duration_since(Instant::now());
            match self.incoming.recv_timeout(left.min(POLL)) {
                Ok(received) => {
                    let (message, bytes) = received?;
                    self.received += bytes.max(LEAST_BYTES_A_MESSAGE);
                    ensure!(self.received <= MOST_BYTES_A_CALL, "it sent too much");
                    return Ok(Some(message));
                }
                Err(RecvTimeoutError::Disconnected) => bail!(STOPPED),
                Err(RecvTimeoutError::Timeout) if left.is_zero() => return Ok(None),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }
}

/// Reads a message and its size. [`Message::read`] would allocate whatever a header claims.
fn read(input: &mut impl BufRead) -> Result<(Message, usize)> {
    let mut header = input.by_ref().take(MOST_HEADER_BYTES);
    let mut length = None;
    loop {
        let mut line = String::new();
        header.read_line(&mut line).ok().context(NONSENSE)?;
        ensure!(header.limit() > 0, NONSENSE);
        ensure!(!line.is_empty(), STOPPED);
        if line.trim().is_empty() {
            break;
        }
        let (name, value) = line.split_once(':').context(NONSENSE)?;
        if name.eq_ignore_ascii_case("content-length") {
            length = value.trim().parse::<usize>().ok();
        }
    }
    let length = length.context(NONSENSE)?;
    ensure!(length <= MOST_BODY_BYTES, "it sent a message of over {} MiB", MOST_BODY_BYTES >> 20);
    let mut body = vec![0; length];
    input.read_exact(&mut body).ok().context(STOPPED)?;
    Ok((serde_json::from_slice(&body).ok().context(NONSENSE)?, length))
}

#[cfg(test)]
mod tests {
    use lsp_server::Notification;
    use proptest::prelude::*;

    use super::*;
    use crate::domain::testing::seeded;

    #[test]
    fn what_is_no_message_is_refused_with_its_cause() {
        for (input, cause) in [
            ("", STOPPED),
            ("Content-Length: 9\r\n\r\n{}", STOPPED),
            ("Welcome!\n", NONSENSE),
            ("Content-Length: -1\r\n\r\n", NONSENSE),
            ("Content-Length: 2\r\n\r\n[]", NONSENSE),
            ("Content-Length: 99999999999999\r\n\r\n", "it sent a message of over 8 MiB"),
        ] {
            assert_eq!(read(&mut input.as_bytes()).unwrap_err().to_string(), cause, "{input}");
        }
        let endless = read(&mut BufReader::new(io::repeat(b'a')));
        assert_eq!(endless.unwrap_err().to_string(), NONSENSE);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_message_is_read_whole_or_not_at_all(text in "\\PC{0,20}", cut in any::<prop::sample::Index>()) {
            let mut bytes = b"Content-Type: any\r\n".to_vec();
            Message::from(Notification::new(text.clone(), [0])).write(&mut bytes).unwrap();
            let is_same = matches!(read(&mut &bytes[..]), Ok((Message::Notification(it), _)) if it.method == text);
            prop_assert!(is_same);
            prop_assert!(read(&mut &bytes[..cut.index(bytes.len())]).is_err());
        }
    }
}
