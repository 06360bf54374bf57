//! One request to the simulated model, read the same way from either wire format.

use axum::http::HeaderMap;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wire {
    OpenAi,
    Anthropic,
    /// OpenAI's Responses API, which only outside agents use.
    Responses,
}

#[derive(Clone, Debug)]
pub struct Ask {
    /// `scout`, `coder`, `correctness`, `code-quality`, `security`, `integration`, `plugin`,
    /// `verifier`, `planner` or `explainer`.
    pub role: String,
    /// How many replies of the model this conversation already holds.
    pub turn: usize,
    /// How many requests of this role came before, in any conversation, retries included.
    pub nth: usize,
    /// The system text and every user message, without tool results.
    pub text: String,
    /// The results of the conversation's tool calls, oldest first.
    pub tool_results: Vec<String>,
    pub wire: Wire,
    pub headers: HeaderMap,
    pub body: Value,
    /// The size of the request's body.
    pub bytes: usize,
}

impl Ask {
    pub(super) fn read(wire: Wire, headers: HeaderMap, bytes: &[u8]) -> Self {
        let body: Value = serde_json::from_slice(bytes).expect("the request is JSON");
        let mut texts = texts_of(&body["system"]);
        let mut tool_results = Vec::new();
        let mut turn = 0;
        for message in items(&body["messages"]).chain(items(&body["input"])) {
            let content = &message["content"];
            match message["role"].as_str().or(message["type"].as_str()) {
                Some("assistant" | "function_call") => turn += 1,
                Some("function_call_output") => tool_results.extend(texts_of(&message["output"])),
                Some("tool") => tool_results.extend(texts_of(content)),
                _ => {
                    texts.extend(texts_of(content));
                    tool_results.extend(items(content).flat_map(|part| texts_of(&part["content"])));
                }
            }
        }
        let text = texts.join("\n");
        let role = text
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix("# Your role: "))
            .unwrap_or_default()
            .to_owned();
        Self { role, turn, nth: 0, text, tool_results, wire, headers, body, bytes: bytes.len() }
    }

    pub fn is_critic(&self) -> bool {
        ["correctness", "code-quality", "security", "integration", "plugin"]
            .contains(&self.role.as_str())
    }

    pub fn model(&self) -> &str {
        self.body["model"].as_str().unwrap_or_default()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// The names of the tools on offer.
    pub fn tools(&self) -> Vec<&str> {
        items(&self.body["tools"])
            .filter_map(|tool| tool["function"]["name"].as_str().or(tool["name"].as_str()))
            .collect()
    }

    /// Whether the request forbids tool calls.
    pub fn wants_text(&self) -> bool {
        let choice = &self.body["tool_choice"];
        choice == "none" || choice["type"] == "none"
    }
}

/// The items of a JSON list; none for any other value.
pub(super) fn items(value: &Value) -> std::slice::Iter<'_, Value> {
    value.as_array().map_or(&[][..], Vec::as_slice).iter()
}

/// Content is a string, or a list of parts of which some are text.
fn texts_of(content: &Value) -> Vec<String> {
    let parts = items(content).filter_map(|part| part["text"].as_str());
    content.as_str().into_iter().chain(parts).map(str::to_owned).collect()
}
