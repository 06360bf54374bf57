//! A chat completion, recast as the server-sent events that agent CLIs ask for.

use axum::{
    http::header,
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

use super::ask::items;

pub fn chat(mut completion: Value) -> Response {
    completion["object"] = json!("chat.completion.chunk");
    let choice = &mut completion["choices"][0];
    choice["delta"] = choice["message"].take();
    events([completion.to_string(), "[DONE]".to_owned()])
}

pub fn responses(completion: &Value) -> Response {
    let message = &completion["choices"][0]["message"];
    let text = message["content"].as_str().map(|text| {
        let content = json!([{"type": "output_text", "text": text}]);
        json!({"type": "message", "role": "assistant", "content": content})
    });
    let calls = items(&message["tool_calls"]).map(|call| {
        let mut item = call["function"].clone();
        item["type"] = json!("function_call");
        item["call_id"] = call["id"].clone();
        item
    });
    let done = |item| json!({"type": "response.output_item.done", "item": item});
    let end = json!({"type": "response.completed", "response": {"id": "response"}});
    events(text.into_iter().chain(calls).map(done).chain([end]).map(|event| event.to_string()))
}

fn events(data: impl IntoIterator<Item = String>) -> Response {
    let body: String = data.into_iter().map(|data| format!("data: {data}\n\n")).collect();
    ([(header::CONTENT_TYPE, "text/event-stream")], body).into_response()
}
