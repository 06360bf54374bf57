//! Tells a request for other behaviour from one that only reworks the code, where its kind does not.
//!
//! People have endless ways to ask for behaviour, and few to say that it stays. So the few are listed.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    text::pattern,
    title::{Title, words},
    words::is_among,
};

const REWORKING_LABELS: &str =
    "bench build chore ci cleanup deps internal lint maint perf pre-commit.ci style typing";

/// Verbs whose object is the code itself, or that do not say what is to change.
const REWORKING_VERBS: &str = "adopt annotate apply backport bump combine consolidate convert \
    declare decouple define delete deprecate drop eliminate encapsulate extract factor hoist import \
    improve inline merge migrate move port prefer rearrange reduce reimplement release remove \
    rename reorder replace restructure reuse revert rework rewrite rewrote share silence split \
    switch sync tweak unify update upgrade use";

/// Verbs that ask for behaviour even of a thing such as a type or a format.
const ORDERING_VERBS: &str = "accept allow disallow escape handle honor honour parse preserve \
    recognise recognize reject respect return support throw treat validate";

/// Speed, tidiness and the tools that the code must suit.
static SAME_BEHAVIOUR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u) \b (perf(ormances?)? | fast(er)? | slow(er)? | speed\w* | optimi[sz]\w+ | efficien\w+ | cheap(ly)?
        | (re)?alloc\w* | memory | overhead | quadratic | cach(e|es|ing) | memoi[sz]\w+ | laz(y|ily) | defer | twice
        | refactor\w* | simpl(er|if\w+) | clean(er|ed|ups?|\ up) | tid(y|ier) | cosmetic | style | readab\w+ | idiomatic
        | moderni[sz]\w+ | reorgani[sz]\w+ | reformat\w* | duplication | redundant | unused | unnecessary | unneeded
        | needless | useless | superfluous | dead\ code | get\ rid | stop\ using | deprecated | internals? | private
        | pyupgrade | pre-commit | unsafe | no_std | compiler? | dependenc(y|ies) | (python|node|rustc?|go)[\ [:punct:]]{0,4}\d+ ) \b",
    )
});

static CLOSES_AN_ISSUE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\bfix(es|ed)?:? (issue ?)?(#|gh-|https?://\S+/issues/)\d"));

/// Whether `text`, which is no plain bugfix, feature or refactor, asks the code to do something else.
pub fn asks_for_behaviour(text: &str) -> bool {
    let title = Title::of(text);
    let words = Vec::from_iter(words(title.subject).filter(|it| it.contains(char::is_alphabetic)));
    let [verb, _, ..] = &words[..] else { return false };
    if is_among(&title.label, REWORKING_LABELS)
        || SAME_BEHAVIOUR.is_match(&title.subject.to_lowercase())
    {
        return false;
    }
    CLOSES_AN_ISSUE.is_match(text)
        || is_form_of(verb, ORDERING_VERBS)
        || !is_form_of(verb, REWORKING_VERBS) && title.topics().is_empty()
}

/// Whether `word` is one of the `verbs`, as "uses", "using", "dropped" and "unified" are.
fn is_form_of(word: &str, verbs: &str) -> bool {
    verbs.split(' ').any(|verb| {
        let (stem, last) = verb.split_at(verb.len() - 1);
        let endings = match last {
            "e" => "e es ed ing".to_owned(),
            "y" => "y ies ied ying".to_owned(),
            c => format!("{c} {c}s {c}es {c}ed {c}ing {c}{c}ed {c}{c}ing"),
        };
        word.strip_prefix(stem).is_some_and(|ending| is_among(ending, &endings))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_for_behaviour_unless_it_says_otherwise() {
        for text in [
            "Don't round the fee of an empty cart",
            "Handle tabs in a coupon",
            "Allow custom types",
            "paging: keep the last row",
            "Nested carts",
            "change the discount to 20",
            "Use the gross total for the discount\n\nFixes #12",
        ] {
            assert!(asks_for_behaviour(text), "{text}");
        }
        for text in [
            "Don't load the table twice",
            "Make paging faster (fixes #12)",
            "Using a set for the coupons",
            "Removed the exporter",
            "Dropped the exporter",
            "Unified the two exporters",
            "Switches to a set",
            "[pre-commit.ci] auto fixes from hooks",
            "perf: return early",
            "Make the helpers private",
            "Stricter type hints",
            "Work on Python 3.15",
            "v1.2.0",
            "",
        ] {
            assert!(!asks_for_behaviour(text), "{text}");
        }
    }
}
