//! What a script can make the model answer, and its form on each wire.

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::{Ask, Wire, stream};

/// The reasoning that comes with every tool call, and that a provider wants back unchanged.
pub(super) const REASONING: &str = "The tools will tell.\n";
pub(super) const SIGNATURE: &str = "signed-thinking";

#[derive(Clone, Debug)]
pub enum Reply {
    /// A final message.
    Text(String),
    /// Tool calls: each a name and its arguments.
    Calls(Vec<(String, Value)>),
    /// The inner reply, stopped at the length limit.
    Truncated(Box<Reply>),
    /// An error in the provider's format.
    Error { status: u16, kind: String, message: String, retry_after: Option<u64> },
    /// Status 200 with this body, as from a proxy's login page.
    Raw(String),
}

impl Reply {
    /// What every reply reports as its usage. Cached tokens are part of the input.
    pub const INPUT_TOKENS: u64 = 1000;
    pub const CACHED_TOKENS: u64 = 400;
    pub const OUTPUT_TOKENS: u64 = 50;

    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub fn json(value: Value) -> Self {
        Self::Text(value.to_string())
    }

    /// A critic's answer; `findings` is a JSON list.
    pub fn findings(findings: Value) -> Self {
        Self::json(json!({ "findings": findings }))
    }

    pub fn call(tool: &str, arguments: Value) -> Self {
        Self::Calls(vec![(tool.to_owned(), arguments)])
    }

    pub fn write_file(path: &str, content: &str) -> Self {
        Self::call("write_file", json!({ "path": path, "content": content }))
    }

    pub fn truncated(self) -> Self {
        Self::Truncated(Box::new(self))
    }

    pub fn error(status: u16, kind: &str, message: &str) -> Self {
        Self::Error {
            status,
            kind: kind.to_owned(),
            message: message.to_owned(),
            retry_after: None,
        }
    }

    /// The answer of a role that has nothing to report, refute or change.
    pub fn neutral(ask: &Ask) -> Self {
        match ask.role.as_str() {
            _ if ask.is_critic() => Self::findings(json!([])),
            "scout" => Self::json(json!({})),
            "verifier" => Self::json(json!({ "refuted": false, "reason": "It holds." })),
            "planner" => Self::json(json!({ "nodes": [] })),
            _ => Self::text("Done."),
        }
    }

    pub(super) fn into_response(self, ask: &Ask) -> Response {
        self.respond(ask, Stop::Natural)
    }

    fn respond(self, ask: &Ask, stop: Stop) -> Response {
        let (text, calls) = match self {
            Self::Text(text) => (Some(text), Vec::new()),
            Self::Calls(calls) => (None, calls),
            Self::Truncated(inner) => return inner.respond(ask, Stop::Length),
            Self::Raw(body) => return body.into_response(),
            Self::Error { status, kind, message, retry_after } => {
                let body =
                    json!({ "type": "error", "error": { "type": kind, "message": message } });
                let wait = retry_after.map(|seconds| [(header::RETRY_AFTER, seconds.to_string())]);
                return (StatusCode::from_u16(status).unwrap(), wait, Json(body)).into_response();
            }
        };
        let message = Message { text, calls, stop };
        match ask.wire {
            Wire::OpenAi if ask.body["stream"] == true => stream::chat(message.for_openai(ask)),
            Wire::OpenAi => Json(message.for_openai(ask)).into_response(),
            Wire::Anthropic => Json(message.for_anthropic(ask)).into_response(),
            Wire::Responses => stream::responses(&message.for_openai(ask)),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Stop {
    Natural,
    Length,
}

struct Message {
    text: Option<String>,
    calls: Vec<(String, Value)>,
    stop: Stop,
}

impl Message {
    fn for_openai(&self, ask: &Ask) -> Value {
        let mut message = json!({ "role": "assistant", "content": self.text });
        if !self.calls.is_empty() {
            let calls = self.calls.iter().enumerate().map(|(index, (name, input))| {
                // A string stands for itself, so that a script can send arguments that aren't JSON.
                let arguments = input.as_str().map_or(input.to_string(), str::to_owned);
                json!({
                    "id": format!("call_{}_{index}", ask.turn),
                    "index": index,
                    "type": "function",
                    "function": { "name": name, "arguments": arguments },
                })
            });
            message["tool_calls"] = calls.collect();
            message["reasoning_content"] = json!(REASONING);
        }
        let mut usage = json!({
            "prompt_tokens": Reply::INPUT_TOKENS,
            "completion_tokens": Reply::OUTPUT_TOKENS,
            "total_tokens": Reply::INPUT_TOKENS + Reply::OUTPUT_TOKENS,
        });
        if ask.model().starts_with("kimi") {
            usage["cached_tokens"] = json!(Reply::CACHED_TOKENS);
        } else {
            usage["prompt_tokens_details"] = json!({ "cached_tokens": Reply::CACHED_TOKENS });
        }
        let reason = self.reason(["length", "tool_calls", "stop"]);
        json!({
            "id": "completion",
            "object": "chat.completion",
            "created": 0,
            "model": ask.model(),
            "choices": [{ "index": 0, "message": message, "finish_reason": reason }],
            "usage": usage,
        })
    }

    fn for_anthropic(&self, ask: &Ask) -> Value {
        let mut content = Vec::new();
        if let Some(text) = &self.text {
            content.push(json!({ "type": "text", "text": text }));
        } else {
            content
                .push(json!({ "type": "thinking", "thinking": REASONING, "signature": SIGNATURE }));
        }
        for (index, (name, input)) in self.calls.iter().enumerate() {
            let id = format!("toolu_{}_{index}", ask.turn);
            content.push(json!({ "type": "tool_use", "id": id, "name": name, "input": input }));
        }
        json!({
            "type": "message",
            "role": "assistant",
            "model": ask.model(),
            "content": content,
            "stop_reason": self.reason(["max_tokens", "tool_use", "end_turn"]),
            "usage": {
                "input_tokens": Reply::INPUT_TOKENS - Reply::CACHED_TOKENS,
                "cache_read_input_tokens": Reply::CACHED_TOKENS,
                "output_tokens": Reply::OUTPUT_TOKENS,
            },
        })
    }

    fn reason(&self, [length, calls, done]: [&'static str; 3]) -> &'static str {
        match self.stop {
            Stop::Length => length,
            Stop::Natural if self.calls.is_empty() => done,
            Stop::Natural => calls,
        }
    }
}
