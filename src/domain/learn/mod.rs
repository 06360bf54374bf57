//! The rules of `learn`: what it asks for, what it may change, and what proves a skill.

pub mod proof;

use super::{
    kind::Kind,
    request::{BadRequest, Goal, Request, cleaned},
    scope::Paths,
    text::one_line,
};

/// The only folder that `learn` may change.
pub const FOLDER: &str = ".agents/skills";

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadTopic {
    #[error("the topic is empty; say what the skill is about, as in `learn how money is rounded`")]
    Empty,
    #[error(transparent)]
    Request(#[from] BadRequest),
}

/// The request for a skill. The first line of `words` is its topic, and the rest are details for
/// the coder. No fields are read, so no words can widen the scope.
pub fn request(words: &str) -> Result<Request, BadTopic> {
    let words = cleaned(words)?;
    let (line, details) = words.split_once('\n').unwrap_or((&words, ""));
    let line = one_line(line);
    let topic = line.strip_prefix("about ").unwrap_or(&line);
    if !topic.contains(char::is_alphanumeric) {
        return Err(BadTopic::Empty);
    }
    let text = format!("Write a skill about {topic}\n\n{}", details.trim()).trim_end().to_owned();
    Ok(Request {
        goal: Some(Goal::Learn),
        topic: Some(topic.to_owned()),
        kind: Kind::Docs,
        scope: Paths::new([FOLDER]).expect("a valid path"),
        criteria: vec![text.clone()],
        text,
        ..Request::default()
    })
}

/// Whether `learn` may change `path`.
pub fn may_change(path: &str) -> bool {
    path.strip_prefix(FOLDER).is_some_and(|rest| rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::testing::{seeded, soup};

    #[test]
    fn the_first_line_is_the_topic() {
        let request = request("“about  money rounding\r\n\r\nSee billing.”").unwrap();
        assert_eq!(request.topic.unwrap(), "money rounding");
        assert_eq!(request.text, "Write a skill about money rounding\n\nSee billing.");
        assert_eq!(super::request(" \"\" "), Err(BadTopic::Empty));
    }

    #[test]
    fn only_what_is_inside_the_folder_may_change() {
        assert!(may_change(".agents/skills/money/SKILL.md"));
        for path in [FOLDER, ".agents/skills2/a", ".agents/plugins/a", "docs/.agents/skills/a"] {
            assert!(!may_change(path), "{path}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_topic_sets_a_field(words in soup("money¦ ¦\n¦scope: src¦verify_cmd: a¦tasks: b¦\"", 8)) {
            if let Ok(request) = request(&words) {
                prop_assert_eq!(request.scope.patterns(), [FOLDER]);
                prop_assert_eq!((request.verify_cmd, request.tasks), (None, None));
            }
        }
    }
}
