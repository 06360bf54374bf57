//! Text for a terminal or a log.

pub mod advice;
pub mod eval;
mod expectations;
mod finding;
mod overview;
pub mod plan;
pub mod progress;
pub mod proposal;
pub mod replay;
mod report;
mod style;
pub mod sweep;
mod table;

pub use finding::offer_to_fix;
pub use report::{report, verdict};
pub use style::{Style, Tone, clean, inert_json};
