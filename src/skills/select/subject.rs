//! Tells what a request is about from what it only says in passing.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::terms::{is_filler, is_specific, words};
use crate::domain::{text::pattern, words::is_among};

/// Text that is quoted and not said: blocks of code, links, names from the code, and trailers.
static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?mx) (?s: ``` .*? (```|\z) ) | <!-- (?s:.*?) --> | ^> .* | ^[a-zA-Z-]+-by: .* | [a-zA-Z]+:// \S+
        | (?-u: [\w.]+ \(\) | \w+ ([_.] \w+)* _ \w+ | [a-z]\w+ (\.[a-z]\w+)* \. [a-z]\w{3,} ) | \B-- [\w-]+",
    )
});

/// A clause that says where the writer learnt something.
static SOURCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) \b (see | according\ to | judging\ by | as\ per
            | (seen|shown|found|noticed|spotted|reported|caught|mentioned|discussed)
              \ (in|on|by|at|while|during|when) ) \b [^,;:.()\n]*",
    )
});

/// Something in which a fault shows, with the word that says whose it is, as in "the CI logs".
static EVIDENCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) \b (?<whose> (github\ )? [\w']+ ) \ (logs? | output | dashboards? | screenshots?) \b
        (?<tells> \ (shows?|showed|says?|said|reports?|indicates?|suggests?|reveals?|ha(s|ve)) \b | : )?",
    )
});

/// A request that opens with one of these words and such evidence goes on to its real subject.
const CITING: &str = "check from in inspect per read";

static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"[.?!]\s|\n"));

/// A request in lower case. The subject and the details leave out quotations and sources.
pub struct Parts {
    pub whole: String,
    /// The opening, up to the end of the first sentence that says anything in particular.
    pub subject: String,
    pub details: String,
}

impl Parts {
    pub fn of(request: &str) -> Self {
        let whole = request.to_lowercase();
        let said = QUOTED.replace_all(&whole, " ");
        let said = SOURCE.replace_all(&said, " ");
        let said = EVIDENCE.replace_all(&said, |found: &Captures| {
            // In "trim the audit logs" and "hide keys in the logs", the logs are the subject.
            let before = &said[..found.get_match().start()];
            let opening = Vec::from_iter(words(before).take(3));
            let cites = opening.first().is_some_and(|word| is_among(word, CITING));
            let is_aside = before.trim_end().ends_with([',', ';', '(']);
            let is_object = opening.len() < 3 && !cites && !is_aside || is_filler(&found["whose"]);
            let is_subject = is_object && found.name("tells").is_none();
            if is_subject { found[0].to_owned() } else { " ".to_owned() }
        });
        let mut sentences = SENTENCE_END.split(&said);
        let mut subject = String::new();
        for sentence in sentences.by_ref() {
            subject.extend([sentence, "\n"]);
            if words(sentence).any(is_specific) {
                break;
            }
        }
        let details = Vec::from_iter(sentences).join("\n");
        Self { whole: whole.clone(), subject, details }
    }
}
