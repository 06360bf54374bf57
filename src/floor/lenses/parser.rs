//! Asks a language's own parser, in the sandbox, whether a file is well formed.

use std::time::Duration;

use super::Context;
use crate::{
    domain::{credentials::scrub, suite::Ending},
    floor::syntax::Language,
    sandbox::Job,
};

const TIMEOUT: Duration = Duration::from_secs(60);
/// The script's status for a file that a working parser refuses.
const REFUSED: i32 = 10;
const MAX_MESSAGE_CHARS: usize = 1000;

pub enum Opinion {
    Valid,
    /// With the parser's message.
    Invalid(String),
    /// There is no sandbox, or no such parser on this machine.
    Unknown,
}

pub fn ask(context: &Context, language: Language, source: Vec<u8>) -> Opinion {
    let name = match language {
        Language::Python => "python",
        Language::JavaScript => "javascript",
        Language::Rust => "rust",
        Language::Go => "go",
        // The compiler is one of the project's dependencies, so only its build can tell.
        Language::TypeScript | Language::Tsx => return Opinion::Unknown,
    };
    let Some(sandbox) = context.sandbox.get() else { return Opinion::Unknown };
    let job = Job::shell(include_str!("parser.sh"), "/usr/bin")
        .env("PARSER", name)
        .stdin(source)
        .timeout(TIMEOUT);
    match sandbox.run(job, context.cancel) {
        Ok(outcome) if outcome.succeeded() => Opinion::Valid,
        Ok(outcome) if outcome.ending == Ending::Exited(REFUSED) => {
            Opinion::Invalid(scrub(outcome.stdout.trim()).chars().take(MAX_MESSAGE_CHARS).collect())
        }
        Ok(_) => Opinion::Unknown,
        Err(error) => {
            tracing::warn!(%error, "could not run the {name} parser");
            Opinion::Unknown
        }
    }
}
