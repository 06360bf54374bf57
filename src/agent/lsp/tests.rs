//! A client against servers that go wrong after a good start, which would take long through the binary.

use std::{
    io::{self, BufReader},
    path::Path,
    thread,
    time::Duration,
};

use lsp_server::{Message, Notification, Request, Response};
use serde_json::{Value, json};

use super::{Lookup, Position, client::Client, diagnostics::caused_by_edit, wire::Wire};

const FILE: &str = "/shop/a.txt";

/// A client of a server that starts well, and then sends what `script` gives for each message.
fn client(mut script: impl FnMut(Message) -> Vec<Message> + Send + 'static) -> Client {
    let ((from_server, mut output), (input, to_server)) =
        (io::pipe().unwrap(), io::pipe().unwrap());
    thread::spawn(move || -> io::Result<()> {
        let mut input = BufReader::new(input);
        while let Some(message) = Message::read(&mut input)? {
            let replies = match message {
                Message::Request(it) if it.method == "initialize" => vec![answer(it, json!({}))],
                other => script(other),
            };
            replies.iter().try_for_each(|reply| reply.write(&mut output))?;
        }
        Ok(())
    });
    let config = json!({"command": "", "extensions": {".txt": "text"}, "startupTimeout": 120_000});
    let wire = Wire::new(from_server, to_server).unwrap();
    Client::greet(wire, &serde_json::from_value(config).unwrap(), Path::new("/shop")).unwrap()
}

fn answer(request: Request, result: Value) -> Message {
    Response::new_ok(request.id, result).into()
}

fn progress(kind: &str) -> Message {
    Notification::new("$/progress".to_owned(), json!({"token": 1, "value": {"kind": kind}})).into()
}

fn definition(client: &mut Client) -> anyhow::Result<Vec<u32>> {
    let found = client.look_up(Lookup::Definition, Path::new(FILE), Position::default())?;
    Ok(found.unwrap().iter().map(|location| location.line).collect())
}

#[test]
fn a_server_that_falls_silent_fails_a_lookup_and_an_edit() {
    let mut client = client(|_| Vec::new());
    client.session.patience = Duration::from_millis(20);
    let edit = caused_by_edit(&mut client, Path::new(FILE), None, "text");
    for error in [edit.unwrap_err(), definition(&mut client).unwrap_err()] {
        assert_eq!(error.to_string(), "it did not answer in time");
    }
}

#[test]
fn an_answer_that_was_given_while_indexing_is_asked_for_again() {
    let mut is_indexed = false;
    let mut client = client(move |message| match message {
        Message::Request(request) if is_indexed => {
            let range = json!({"start": {"line": 7, "character": 0}});
            vec![answer(
                request,
                json!([{"targetUri": "file:///b", "targetSelectionRange": range}]),
            )]
        }
        Message::Request(request) => {
            is_indexed = true;
            vec![progress("begin"), answer(request, Value::Null), progress("end")]
        }
        _ => Vec::new(),
    });
    assert_eq!(definition(&mut client).unwrap(), [7]);
}

#[test]
fn only_the_first_references_are_asked_for_twice() {
    let mut asked = 0;
    let mut client = client(move |message| match message {
        Message::Request(request) => {
            asked += 1;
            let range = json!({"start": {"line": asked, "character": 0}});
            vec![answer(request, json!([{"uri": "file:///b", "range": range}]))]
        }
        _ => Vec::new(),
    });
    for expected in [2, 3] {
        let found = client.look_up(Lookup::References, Path::new(FILE), Position::default());
        assert_eq!(found.unwrap().unwrap()[0].line, expected);
    }
}

#[test]
fn a_report_on_another_version_is_ignored() {
    let report = |version: i32, message: &str| {
        let range = json!({"start": {"line": 0, "character": 0}});
        let diagnostics = json!([{"range": range, "message": message}, "malformed"]);
        let params =
            json!({"uri": "file:///shop/%61.txt", "version": version, "diagnostics": diagnostics});
        Message::from(Notification::new("textDocument/publishDiagnostics".to_owned(), params))
    };
    let mut client = client(move |message| match message {
        Message::Notification(it) if it.method == "textDocument/didOpen" => {
            vec![report(1, "current"), report(0, "stale")]
        }
        _ => Vec::new(),
    });
    let new = caused_by_edit(&mut client, Path::new(FILE), None, "text").unwrap();
    assert_eq!(Vec::from_iter(new.iter().map(|it| &it.message)), ["current"]);
}
