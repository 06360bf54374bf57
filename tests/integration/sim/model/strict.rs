//! What the real providers refuse. A model whose name starts with `kimi` gets Kimi's rules too.

use serde_json::Value;

use super::ask::items;
use super::reply::{REASONING, SIGNATURE};
use super::{Ask, Reply, Wire};

type Checked = Result<(), &'static str>;

pub fn refusal(ask: &Ask, key: Option<&str>) -> Option<Reply> {
    let sent = match ask.wire {
        Wire::OpenAi | Wire::Responses => ask.header("authorization").trim_start_matches("Bearer "),
        Wire::Anthropic => ask.header("x-api-key"),
    };
    if key.is_some_and(|key| key != sent) {
        // Some providers do repeat the key.
        let message = format!("Incorrect API key provided: {sent}");
        return Some(Reply::error(401, "authentication_error", &message));
    }
    let takes_temperature = key.is_none() || ask.body["temperature"].is_null();
    let reason = require(takes_temperature, "invalid temperature").and(check(ask)).err()?;
    Some(Reply::error(400, "invalid_request_error", reason))
}

fn check(ask: &Ask) -> Checked {
    if ask.body["stream"] == true {
        // Only outside agents stream, and their requests are not ours to check.
        return require(ask.wire != Wire::Anthropic, "this stream is not simulated");
    }
    let messages = items(&ask.body["messages"]).as_slice();
    require(
        messages.last().is_some_and(|last| last["role"] != "assistant"),
        "the last message must not be the assistant's",
    )?;
    match ask.wire {
        Wire::OpenAi => check_openai(ask, messages),
        Wire::Anthropic => check_anthropic(ask, messages),
        Wire::Responses => Err("only the stream is simulated"),
    }
}

fn check_openai(ask: &Ask, messages: &[Value]) -> Checked {
    let kimi = ask.model().starts_with("kimi");
    for (index, message) in messages.iter().enumerate() {
        let called = items(&message["tool_calls"]).map(|call| &call["id"]);
        if message["role"] == "assistant" {
            let results = messages[index + 1..].iter().take_while(|next| next["role"] == "tool");
            require(
                called.eq(results.map(|result| &result["tool_call_id"])),
                "each tool call must be followed by its result",
            )?;
        }
        if kimi {
            require(message["content"] != "", "text content is empty")?;
            require(
                message["tool_calls"].is_null() || message["reasoning_content"] == REASONING,
                "reasoning_content is missing in an assistant tool call message",
            )?;
        }
    }
    for tool in items(&ask.body["tools"]) {
        let properties = tool["function"]["parameters"]["properties"].as_object();
        require(
            properties.is_some_and(|all| all.values().all(is_typed)),
            "each property of a tool's schema needs a type",
        )?;
    }
    Ok(())
}

fn is_typed(schema: &Value) -> bool {
    schema["type"].is_string() || schema["anyOf"].is_array()
}

fn check_anthropic(ask: &Ask, messages: &[Value]) -> Checked {
    require(!ask.header("anthropic-version").is_empty(), "anthropic-version is required")?;
    require(ask.body["max_tokens"].is_u64(), "max_tokens is required")?;
    require(
        ask.body.to_string().matches("\"cache_control\":").count() <= 4,
        "at most 4 blocks may have cache_control",
    )?;
    for message in messages {
        let content = &message["content"];
        require(message["role"] != "system", "system is a top-level field")?;
        require(
            content != "" && content.as_array().is_none_or(|parts| !parts.is_empty()),
            "content must not be empty",
        )?;
        require(items(content).all(|part| part["text"] != ""), "text blocks must not be empty")?;
    }
    for pair in messages.windows(2) {
        let called = fields(&pair[0], "tool_use", "id");
        require(
            called == fields(&pair[1], "tool_result", "tool_use_id"),
            "each tool_use needs a tool_result in the next message",
        )?;
        require(
            called.is_empty() || fields(&pair[0], "thinking", "signature") == [SIGNATURE],
            "thinking blocks must come back unchanged",
        )?;
    }
    Ok(())
}

/// `field` of each of the message's content blocks of type `kind`.
fn fields<'a>(message: &'a Value, kind: &str, field: &str) -> Vec<&'a str> {
    items(&message["content"])
        .filter(|block| block["type"] == kind)
        .filter_map(|block| block[field].as_str())
        .collect()
}

fn require(holds: bool, reason: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(reason) }
}
