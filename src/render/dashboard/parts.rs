//! The small pieces that several pages use.

use jiff::{SignedDuration, Timestamp};
use maud::{Markup, html};

use crate::domain::{history::Usage, spend::tokens_in_words, text::counted};

/// A table whose rows become cards on a narrow screen, or `empty` when it has no rows.
pub fn table(columns: &[&str], rows: impl IntoIterator<Item = Markup>, empty: &str) -> Markup {
    let rows: Vec<Markup> = rows.into_iter().collect();
    html! {
        @if rows.is_empty() {
            p.empty { (empty) }
        } @else {
            table.list {
                thead { tr { @for column in columns { th scope="col" { (column) } } } }
                tbody { @for row in &rows { tr { (row) } } }
            }
        }
    }
}

/// The colours of the style sheet.
#[derive(Clone, Copy)]
pub enum Tone {
    Good,
    Unsure,
    Warning,
    Bad,
    Active,
}

impl Tone {
    pub fn class(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Unsure => "unsure",
            Self::Warning => "warning",
            Self::Bad => "bad",
            Self::Active => "active",
        }
    }
}

pub fn badge(tone: Tone, text: &str) -> Markup {
    html! { span class={ "badge " (tone.class()) } { (text) } }
}

/// How long before `now` something happened. The exact time shows under the pointer.
pub fn ago(at: Timestamp, now: Timestamp) -> Markup {
    let age = now.duration_since(at);
    html! {
        time datetime=(at) title=(at.strftime("%F %T UTC")) {
            @if age.as_mins() < 1 { "just now" } @else { (duration(age)) " ago" }
        }
    }
}

pub fn duration(duration: SignedDuration) -> String {
    match usize::try_from(duration.as_mins()).unwrap_or_default() {
        minutes @ ..120 => counted(minutes, "minute"),
        minutes @ ..2_880 => counted(minutes / 60, "hour"),
        minutes => counted(minutes / 1_440, "day"),
    }
}

/// Formats tokens and dollars. The dollars are left out when no prices are set.
pub fn usage(usage: Usage, unknown_calls: u64) -> String {
    let tokens = tokens_in_words(usage.tokens, unknown_calls, |tokens| match tokens {
        count @ ..1_000 => count.to_string(),
        count @ ..999_950 => format!("{:.1}k", count as f64 / 1e3),
        count => format!("{:.1}M", count as f64 / 1e6),
    });
    let tokens = tokens.unwrap_or_else(|| "no tokens counted".to_owned());
    if usage.dollars > 0.0 { format!("{tokens}, ${:.2}", usage.dollars) } else { tokens }
}
