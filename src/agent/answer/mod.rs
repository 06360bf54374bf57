//! Parses each role's final message. Any formatting is accepted, but the meaning must be clear.

mod critic;
mod findings;
mod json;
mod text;

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::{
    critic::{CriticAnswer, critique},
    findings::{RawFinding, findings},
};
use self::{
    json::{Fields, Piece, list_in, pieces, scalar},
    text::{lacks, tidy},
};
use super::Fault;
use crate::domain::weave::plan::Node;

/// What the scout found. It is advice for the coder, and nothing in it has been checked.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest(serde_json::Map<String, Value>);

/// The coder's final message. The real result is its edits to the worktree.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CoderAnswer {
    Done { summary: String },
    GaveUp { reason: String },
}

/// The verifier's answer about one finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct VerifierAnswer {
    pub refuted: bool,
    pub reason: String,
}

impl Digest {
    /// The files that the scout thinks relevant. They need not exist.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let files = Fields::new(&self.0).list("files").iter();
        files.filter_map(|file| file.as_str().or_else(|| Fields::of(file)?.text("path")))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(key, value)| writeln!(f, "{key}: {value}"))
    }
}

/// Removes the reasoning that some endpoints leave at the start of a message, with its draft
/// answers.
pub fn without_thinking(text: &str) -> &str {
    match text.trim_start().strip_prefix("<think>") {
        Some(rest) => rest.split_once("</think>").map_or("", |(_, answer)| answer),
        None => text,
    }
}

pub fn digest(text: &str) -> Result<Digest, Fault> {
    let objects = objects(text).filter_map(|object| match object {
        Value::Object(fields) => Some(fields),
        _ => None,
    });
    objects.max_by_key(|fields| fields.len()).map(Digest).ok_or_else(|| lacks("object", text))
}

/// Reads the coder's answer. "GIVE UP:" counts only on the first or the last line, since elsewhere
/// it may be a quotation.
pub fn work(text: &str) -> CoderAnswer {
    let text = text.trim();
    let last_line = text.lines().next_back().unwrap_or_default();
    let marked = [text, last_line].into_iter().find_map(|part| {
        let (mark, reason) = part.split_once([':', '：'])?;
        let is_mark = mark.trim_matches(['*', '`', ' ']).eq_ignore_ascii_case("GIVE UP");
        is_mark.then(|| reason.trim_start_matches('*'))
    });
    match marked {
        Some(reason) => CoderAnswer::GaveUp { reason: tidy(reason) },
        None => CoderAnswer::Done { summary: tidy(text) },
    }
}

pub fn prose(text: &str) -> Result<String, Fault> {
    Some(tidy(text)).filter(|text| !text.is_empty()).ok_or_else(|| Fault::unusable("it is empty"))
}

/// Reads the verifier's answer. A message that both refutes and upholds the finding does not refute
/// it, even if only the refutation is valid JSON.
pub fn judgement(text: &str) -> Result<VerifierAnswer, Fault> {
    let upholds = text
        .to_lowercase()
        .replace(|c: char| c.is_whitespace() || c == '"', "")
        .contains("refuted:false");
    let judgements = objects(text).filter_map(|object| {
        let fields = Fields::of(&object)?;
        Some(VerifierAnswer {
            refuted: scalar(fields.get("refuted")?)?.to_lowercase().parse().ok()?,
            reason: tidy(fields.text("reason").unwrap_or_default()),
        })
    });
    judgements
        .min_by_key(|judgement| judgement.refuted)
        .filter(|judgement| !(judgement.refuted && upholds))
        .ok_or_else(|| lacks("object in which \"refuted\" is true or false", text))
}

pub fn plan(text: &str) -> Result<Vec<Node>, Fault> {
    let plan = objects(text).filter(|object| list_in(object, "nodes").is_some()).last();
    let nodes = plan.as_ref().and_then(|plan| list_in(plan, "nodes"));
    let nodes = nodes.ok_or_else(|| lacks("object with a \"nodes\" list", text))?;
    nodes.iter().map(node).collect::<Option<_>>().ok_or_else(|| {
        Fault::unusable("each node needs an id, an intent, and criteria that are numbers from 0")
    })
}

fn node(value: &Value) -> Option<Node> {
    let fields = Fields::of(value)?;
    let list = |key| fields.list(key).iter().map(scalar);
    Some(Node {
        id: scalar(fields.get("id")?)?,
        intent: tidy(fields.text("intent")?),
        scope: list("scope").collect::<Option<_>>()?,
        criteria: list("criteria").map(|index| index?.parse().ok()).collect::<Option<_>>()?,
        deps: list("deps").collect::<Option<_>>()?,
    })
}

fn objects(text: &str) -> impl Iterator<Item = Value> {
    pieces(text).filter_map(|piece| match piece {
        Piece::Object(object) => Some(object),
        Piece::Broken(_) => None,
    })
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::Index};
    use serde_json::json;

    use super::*;
    use crate::domain::testing::{beginning, seeded, soup};

    #[test]
    fn only_a_clear_refutation_refutes() {
        let refuted = |text| judgement(text).ok().map(|judgement| judgement.refuted);
        assert_eq!(refuted(r#"So: {"Refuted": "True", "reason": null}"#), Some(true));
        assert_eq!(refuted(r#"{"refuted": false} or {"refuted": true}"#), Some(false));
        for unclear in ["refuted", r#"{"refuted": "maybe"}"#, r#"{"refuted": true, "rea"#, "{}"] {
            assert_eq!(refuted(unclear), None, "{unclear}");
        }
    }

    #[test]
    fn the_coder_gives_up_only_in_its_own_voice() {
        let gave_up = CoderAnswer::GaveUp { reason: "no schema".to_owned() };
        assert_eq!(work("GIVE UP: no schema\n"), gave_up);
        assert_eq!(work("I looked: twice.\n**Give up:** no schema"), gave_up);
        assert!(matches!(
            work("The log said\nGIVE UP: x\nand I fixed it."),
            CoderAnswer::Done { .. }
        ));
        assert_eq!(work(""), CoderAnswer::Done { summary: String::new() });
    }

    #[test]
    fn a_plan_is_read_whole_or_not_at_all() {
        let text = r#"{"nodes": [{"id": 1, "intent": "a", "scope": "api", "criteria": ["0", 2]}]}"#;
        let [node] = &plan(text).unwrap()[..] else { panic!("expected one node") };
        assert_eq!((&*node.id, &*node.scope[0], &node.criteria[..]), ("1", "api", &[0, 2][..]));
        assert!(plan(&text.replace('2', "-2")).is_err());
        assert!(plan("{}").is_err());
    }

    #[test]
    fn a_digest_keeps_whatever_the_scout_found() {
        let found = digest(r#"{} {"files": ["a.py", {"path": "b.py"}], "style": "tabs"}"#).unwrap();
        assert_eq!(found.files().collect::<Vec<_>>(), ["a.py", "b.py"]);
        assert!(found.to_string().contains("tabs"));
        assert!(digest("I found nothing").is_err());
    }

    #[test]
    fn unfinished_reasoning_is_no_answer() {
        assert_eq!(without_thinking("\n<think>{}</think>yes"), "yes");
        assert_eq!(without_thinking("<think>{}"), "");
        assert_eq!(without_thinking("a <think> tag"), "a <think> tag");
    }

    fn chatter() -> impl Strategy<Value = String> {
        soup("word¦ ¦{¦}¦{\"¦\"¦\\¦\n¦```json\n", 6)
    }

    fn any_node() -> impl Strategy<Value = Node> {
        let word = || soup("a¦{¦}¦\"¦\\", 4).prop_map(|text| format!("<{text}>"));
        (word(), word(), vec(word(), 0..3), vec(0..9usize, 0..3), vec(word(), 0..2)).prop_map(
            |(id, intent, scope, criteria, deps)| Node { id, intent, scope, criteria, deps },
        )
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn what_a_verifier_quotes_never_overturns_it(
            (before, after) in (chatter(), chatter()),
            cut in any::<Index>(),
        ) {
            // The quotation is not escaped, so the answer around it is not JSON.
            let whole = format!(r#"{{"refuted": false, "reason": "{before}{{"refuted": true}}{after}"}}"#);
            for text in [&whole, beginning(&whole, cut)] {
                prop_assert!(!judgement(text).is_ok_and(|judgement| judgement.refuted));
            }
        }

        #[test]
        fn a_plan_is_found_among_prose_and_never_in_part(
            nodes in vec(any_node(), 0..3),
            (before, after) in (chatter(), chatter()),
            cut in any::<Index>(),
        ) {
            let whole = format!("{:#}", json!({ "nodes": nodes })).replace('\n', "\r\n");
            prop_assert_eq!(plan(&format!("{before}\n{whole}\n{after}")), Ok(nodes));
            prop_assert!(plan(beginning(&whole, cut)).is_err());
        }

        #[test]
        fn the_middle_of_a_message_never_gives_up(middle in soup("GIVE UP¦:¦：¦**¦ ¦\n¦why", 8)) {
            let is_done = matches!(work(&format!("Fixed.\n{middle}\nThat is all.")), CoderAnswer::Done { .. });
            prop_assert!(is_done);
            prop_assert_eq!(work(&format!("GIVE UP: x{middle}")), CoderAnswer::GaveUp { reason: tidy(&format!("x{middle}")) });
        }
    }
}
