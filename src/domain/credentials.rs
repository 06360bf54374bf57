//! Recognises credentials by their providers' formats, and removes them from text.

use std::{
    cmp::Reverse,
    collections::BTreeSet,
    ops::Range,
    sync::{LazyLock, OnceLock},
};

use regex::{Regex, RegexBuilder};

use super::needles::Needles;

/// The text that replaces a credential.
pub const REDACTED: &str = "[redacted]";

/// The kind and position of a credential in a text. This holds no part of the secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Credential {
    /// The kind of credential with its article, such as "a GitHub token".
    pub kind: &'static str,
    /// The credential's byte range in the text.
    pub range: Range<usize>,
}

/// The credentials in `text` that look real, in order. Placeholders and the examples from
/// providers' documentation are left out.
pub fn find(text: &str) -> Vec<Credential> {
    let mut found = matches(PROVIDERS.iter(), text);
    found.retain(|credential| looks_real(&text[credential.range.clone()]));
    found
}

/// Replaces every credential in `text`, whether or not it looks real, and the passwords in URLs.
pub fn scrub(text: &str) -> String {
    let mut scrubbed = String::with_capacity(text.len());
    let mut copied = 0;
    for Credential { range, .. } in matches(all_formats(), text) {
        if range.start >= copied {
            scrubbed.push_str(&text[copied..range.start]);
            scrubbed.push_str(REDACTED);
        }
        copied = copied.max(range.end);
    }
    scrubbed.push_str(&text[copied..]);
    scrubbed
}

/// Like [`scrub`], but also replaces our own `secrets`, whatever their format. A very short secret
/// is left alone, because it would match ordinary words.
pub fn scrub_with<'a>(text: &str, secrets: impl IntoIterator<Item = &'a str>) -> String {
    const SHORTEST: usize = 8;
    let mut secrets: Vec<_> = secrets.into_iter().filter(|it| it.len() >= SHORTEST).collect();
    // The longest secret is replaced first, since it may contain a shorter one.
    secrets.sort_by_key(|secret| Reverse(secret.len()));
    scrub(&secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, REDACTED)))
}

/// One credential format. Its pattern is compiled only when a text contains one of its hints.
struct Format {
    kind: &'static str,
    hints: &'static [&'static str],
    /// The secret is the first group, or else the whole match.
    pattern: &'static str,
    regex: OnceLock<Regex>,
}

const fn format(
    kind: &'static str,
    hints: &'static [&'static str],
    pattern: &'static str,
) -> Format {
    Format { kind, hints, pattern, regex: OnceLock::new() }
}

static PROVIDERS: [Format; 25] = [
    // An App's installation token can be a JWT of some 500 characters.
    format("a GitHub token", &["ghs_"], r"ghs_\w+_eyJ[\w-]+\.[\w-]+\.[\w-]+"),
    format(
        "a GitHub token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"],
        r"gh[pousr]_[[:alnum:]]{36,}",
    ),
    format("a GitHub token", &["github_pat_"], r"github_pat_[[:alnum:]]{22}_\w{40,}"),
    format("a GitLab token", &["glpat-", "gldt-", "glrt-"], r"\bgl(?:pat|dt|rt)-[\w-]{20,}"),
    format("an AWS access key", &["AKIA", "ASIA"], r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b"),
    format(
        "an AWS secret key",
        &["secret_access_key", "SECRET_ACCESS_KEY", "ecretAccessKey"],
        r#"(?i)secret_?access_?key["']?\s*[:=]\s*["']?([[:alnum:]/+]{40})(?:["'\s,;]|$)"#,
    ),
    format("an Azure storage key", &["AccountKey="], r"AccountKey=([[:alnum:]/+]{86}==)"),
    format("a Google API key", &["AIza", "AQ."], r"\b(?:AIza[\w-]{35}|AQ\.[\w-]{48,})"),
    format("a Google OAuth secret", &["GOCSPX-"], r"\bGOCSPX-[\w-]{28}"),
    format("a Slack token", &["xox", "xapp-"], r"\b(?:xox[abeprs]|xapp)-\d+-[[:alnum:]-]{20,}"),
    format(
        "a Slack webhook",
        &["hooks.slack.com"],
        r"hooks\.slack\.com/services/(T\w{8,}/B\w{8,}/\w{24})",
    ),
    format("a Stripe live key", &["k_live_"], r"\b[sr]k_live_[[:alnum:]]{24,}"),
    format("an Anthropic API key", &["sk-ant-"], r"\bsk-ant-[a-z]+\d\d-[\w-]{32,}"),
    format(
        "an OpenAI API key",
        &["sk-proj-", "sk-svcacct-", "sk-admin-"],
        r"\bsk-(?:proj|svcacct|admin)-[\w-]{40,}",
    ),
    format("a model provider's API key", &["sk-"], r"\bsk-(?:kimi-|or-v1-)?[[:alnum:]]{32,}"),
    format("a Hugging Face token", &["hf_"], r"\bhf_[[:alnum:]]{34}\b"),
    format("an npm token", &["npm_"], r"\bnpm_[[:alnum:]]{36}\b"),
    format("a PyPI token", &["pypi-AgE"], r"\bpypi-AgE[\w-]{50,}"),
    format("a RubyGems key", &["rubygems_"], r"\brubygems_[0-9a-f]{48}\b"),
    format("a Docker Hub token", &["dckr_pat_"], r"\bdckr_pat_[\w-]{27,}"),
    format("a SendGrid key", &["SG."], r"\bSG\.[\w-]{22}\.[\w-]{43}"),
    format("a DigitalOcean token", &["_v1_"], r"\bdo[opr]_v1_[0-9a-f]{64}\b"),
    format("a Shopify token", &["shpat_", "shpss_", "shpca_"], r"\bshp(?:at|ss|ca)_[0-9a-f]{32}\b"),
    format("a Vault token", &["hvs."], r"\bhvs\.[\w-]{90,}"),
    // The body's lines may be quoted, escaped or marked as in a diff, and the end may be cut off.
    format(
        "a private key",
        &["PRIVATE KEY"],
        concat!(
            r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----",
            r#"(?:[\s"'+,-]|\\[nr]|(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.-]*)*"#,
            r#"[[:alnum:]/+]{40,}(?:(?:[\s"'+,>-]|\\[nr])+[[:alnum:]/+=]{40,})*=*"#,
            r#"(?:(?:(?:[\s"'+,>-]|\\[nr])+[[:alnum:]/+=]+){0,2}(?:[\s"'+,>-]|\\[nr])*-----END [A-Z ]+-----)?"#,
        ),
    ),
];

/// Secrets that are recognised by the text around them. Too many of them are harmless to raise a
/// finding, but they are still removed from what we post.
static BY_CONTEXT: [Format; 3] = [
    format("a password", &["://"], r#"://[\w.%+~-]*:([\w.%+~!*=-]+)@[\w\[]"#),
    format(
        "a token",
        &["uthorization: ", "UTHORIZATION: "],
        r"(?i:uthorization: (?:basic|bearer|token)) ([\w.+/=~-]{20,})",
    ),
    format("a JSON web token", &["eyJ"], r"\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}"),
];

static HINTS: LazyLock<Needles> =
    LazyLock::new(|| Needles::new(all_formats().flat_map(|format| format.hints).copied()));

fn all_formats() -> impl Iterator<Item = &'static Format> {
    PROVIDERS.iter().chain(&BY_CONTEXT)
}

fn matches(formats: impl Iterator<Item = &'static Format>, text: &str) -> Vec<Credential> {
    let (hints, mut found) = (HINTS.found_in(text), Vec::new());
    for format in formats.filter(|format| format.hints.iter().any(|hint| hints.contains(hint))) {
        let secrets =
            format.regex().captures_iter(text).filter_map(|groups| groups.get(1).or(groups.get(0)));
        found.extend(secrets.map(|secret| Credential { kind: format.kind, range: secret.range() }));
    }
    found.sort_by_key(|credential| credential.range.start);
    found
}

impl Format {
    fn regex(&self) -> &Regex {
        self.regex.get_or_init(|| {
            // In a test's output, a word can also start right after an escape such as `\n` or a
            // colour code. Those end in a letter, so `\b` alone would miss it.
            let pattern = match self.pattern.strip_prefix(r"\b") {
                Some(secret) => format!(r"(?:\b|\\[nrt]|%[0-9A-F]{{2}}|\x1b\[[0-9;]*m)({secret})"),
                None => self.pattern.to_owned(),
            };
            RegexBuilder::new(&pattern).unicode(false).build().expect("the patterns are tested")
        })
    }
}

const PLACEHOLDER_WORDS: &[&str] = &[
    "changeme",
    "dummy",
    "example",
    "notreal",
    "placeholder",
    "redacted",
    "replace",
    "sample",
    "xxxxxx",
    "yourkey",
    "yourtoken",
    "yourapi",
    "000000000",
];

/// How published examples and emulator keys start, after their provider's prefix.
const PUBLISHED: &[&str] = &[
    "16C7e42F292c6912E7710c8",  // GitHub's REST documentation
    "1B4a2e77838347a7E420ce1",  // the same, for refresh tokens
    "4eC39HqLyjWDarjtT1zdp7dc", // Stripe's documentation
    "Eby8vdM02xNOcqFlqUwJPLlm", // Azure's storage emulator
];

/// A generated secret of even the shortest format has more different characters than this.
const FEWEST_DISTINCT: usize = 9;

fn looks_real(secret: &str) -> bool {
    if secret.starts_with("-----") {
        // A key's body is long enough to contain a placeholder word by chance, so none is sought.
        return secret.bytes().filter(u8::is_ascii_lowercase).collect::<BTreeSet<_>>().len()
            >= FEWEST_DISTINCT;
    }
    let letters = secret.to_ascii_lowercase().replace(['_', '-'], "");
    let random_part = secret.split_once(['_', '-']).map_or(secret, |(_, rest)| rest);
    random_part.bytes().collect::<BTreeSet<_>>().len() >= FEWEST_DISTINCT
        && !PLACEHOLDER_WORDS.iter().any(|word| letters.contains(word))
        && !PUBLISHED.iter().any(|example| secret.contains(example))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::testing::{seeded, soup};

    /// Made at run time, so that this file holds nothing that a scanner would flag.
    fn random(length: usize) -> String {
        let mut rng = fastrand::Rng::with_seed(length as u64);
        (0..length).map(|_| rng.alphanumeric()).collect()
    }

    fn hex(length: usize) -> String {
        "0f1e2d3c4b5a6978".chars().cycle().take(length).collect()
    }

    fn private_key(separator: &str) -> String {
        let label = "RSA PRIVATE KEY";
        let body = [random(64), random(63) + "+", random(10) + "=="].join(separator);
        format!("-----BEGIN {label}-----{separator}{body}{separator}-----END {label}-----")
    }

    /// One for each format, as the text before the secret and the secret.
    fn samples() -> Vec<(&'static str, String)> {
        vec![
            ("", format!("ghp_{}", random(36))),
            ("", format!("github_pat_{}_{}", random(22), random(59))),
            ("", format!("glpat-{}", random(20))),
            ("", format!("AKIA{}", random(16).to_uppercase())),
            ("aws_secret_access_key = ", random(40)),
            ("AccountKey=", random(86) + "=="),
            ("", format!("AIza{}", random(35))),
            ("", format!("AQ.{}", random(50))),
            ("", format!("GOCSPX-{}", random(28))),
            ("", format!("xoxb-2048135790-{}", random(24))),
            (
                "https://hooks.slack.com/services/",
                format!("T{}/B{}/{}", random(8), random(9), random(24)),
            ),
            ("", format!("sk_live_{}", random(24))),
            ("", format!("sk-ant-api03-{}", random(95))),
            ("", format!("sk-proj-{}", random(100))),
            ("", format!("sk-{}", random(48))),
            ("", format!("hf_{}", random(34))),
            ("", format!("npm_{}", random(36))),
            ("", format!("pypi-AgE{}", random(80))),
            ("", format!("rubygems_{}", hex(48))),
            ("", format!("dckr_pat_{}", random(27))),
            ("", format!("SG.{}.{}", random(22), random(43))),
            ("", format!("dop_v1_{}", hex(64))),
            ("", format!("shpat_{}", hex(32))),
            ("", format!("hvs.{}", random(95))),
            ("", private_key("\n")),
            ("", private_key("\\n")),
            ("", private_key("\r\n+")),
            ("", format!("ghs_1234_eyJ{}.{}.{}", random(30), random(300), random(90))),
        ]
    }

    #[test]
    fn every_format_is_found_and_scrubbed_whole() {
        let mut kinds = BTreeSet::new();
        for (lead, secret) in samples() {
            let text = format!("é = \"{lead}{secret}\" # note");
            let found = find(&text);
            assert_eq!(found.len(), 1, "{text}");
            assert_eq!(text[found[0].range.clone()], secret);
            assert_eq!(scrub(&text), format!("é = \"{lead}{REDACTED}\" # note"));
            kinds.insert(found[0].kind);
        }
        assert_eq!(kinds, PROVIDERS.iter().map(|format| format.kind).collect());
    }

    #[test]
    fn examples_placeholders_and_look_alikes_are_not_findings() {
        let harmless = [
            "AKIAIOSFODNN7EXAMPLE".to_owned(),
            "aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY".to_owned(),
            format!("ghp_{}", "x".repeat(36)),
            format!("ghp_{}", "ab12".repeat(9)),
            format!("ghs_{}38347Ae178B4a", PUBLISHED[0]),
            "glpat-your-token-goes-right-here".to_owned(),
            format!("task-{}", random(40)),
            format!("sk_test_{}", random(24)),
            "if line == \"-----BEGIN PRIVATE KEY-----\":".to_owned(),
            "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----".to_owned(),
            "postgres://postgres:postgres@localhost/test".to_owned(),
        ];
        for text in harmless {
            assert_eq!(find(&text), [], "{text}");
        }
    }

    #[test]
    fn secrets_known_by_their_place_are_scrubbed() {
        assert_eq!(scrub("https://ci:hunter2@host.test/a"), "https://ci:[redacted]@host.test/a");
        assert_eq!(
            scrub(&format!("Authorization: Bearer {}", random(30))),
            "Authorization: Bearer [redacted]"
        );
        assert_eq!(scrub(&format!("eyJ{}.eyJ{}.{}", random(20), random(21), random(43))), REDACTED);
        assert_eq!(scrub("http://localhost:8080/@scope"), "http://localhost:8080/@scope");
    }

    #[test]
    fn our_own_secrets_are_scrubbed_whole_unless_they_are_mere_words() {
        let secrets = ["key", "open sesame", "open sesame twice"];
        assert_eq!(scrub_with("key: open sesame twice", secrets), "key: [redacted]");
    }

    const TOKENS: &str = "ghp_¦AKIA¦sk-¦eyJ¦://¦ci:¦@¦Authorization: Bearer ¦-----BEGIN PRIVATE KEY-----¦\
                          -----END PRIVATE KEY-----¦Q7W2E9R4T6Y1U8I3¦a1b2c3d4e5f6g7h8i9j0¦.¦=¦\"¦\\n¦\n¦ ";

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_part_of_a_secret_is_left_wherever_it_stands(
            before in soup(TOKENS, 6),
            opening in prop::sample::select(&[" ", "\r\n", "=", "'", "機", "\\n", "%3D", "\x1b[1;31m"]),
            (lead, secret) in prop::sample::select(samples()),
            closing in prop::sample::select(&[" ", "\r\n", "'", ","]),
            after in soup(TOKENS, 6),
        ) {
            let text = format!("{before}({opening}{lead}{secret}{closing}){after}");
            let start = before.len() + 1 + opening.len() + lead.len();
            prop_assert!(find(&text).iter().any(|found| found.range == (start..start + secret.len())));
            let scrubbed = scrub(&format!("({opening}{lead}{secret}{closing})"));
            prop_assert_eq!(scrubbed, format!("({opening}{lead}{REDACTED}{closing})"));
            prop_assert!(!scrub(&text).contains(&secret[secret.len() / 2..][..8]));
        }

        #[test]
        fn scrubbing_only_blanks_and_leaves_nothing_that_was_found(text in soup(TOKENS, 16)) {
            let scrubbed = scrub(&text);
            let mut rest = text.as_str();
            for kept in scrubbed.split(REDACTED) {
                rest = rest.split_once(kept).expect("the rest is copied in order").1;
            }
            for found in find(&text) {
                let secret = &text[found.range];
                prop_assert!(scrubbed.matches(secret).count() < text.matches(secret).count());
            }
        }
    }
}
