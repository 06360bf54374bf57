//! A Markdown table whose rows end in a target, and whether it was met.

use std::fmt;

pub struct Table {
    text: String,
    pub missed: bool,
}

impl Table {
    pub fn new(heads: &[&str]) -> Self {
        let rule = "|---".repeat(heads.len() + 2);
        Self { text: format!("| {} | Target | Met |\n{rule}|\n", heads.join(" | ")), missed: false }
    }

    /// A row with no target.
    pub fn show(&mut self, label: &str, figures: &[String]) {
        self.text += &format!("| {label} | {} | | |\n", figures.join(" | "));
    }

    pub fn judge(&mut self, label: &str, figures: &[String], target: &str, met: bool) {
        let word = if met { "yes" } else { "**no**" };
        self.text += &format!("| {label} | {} | {target} | {word} |\n", figures.join(" | "));
        self.missed |= !met;
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}

pub fn median(figures: impl IntoIterator<Item = f64>) -> f64 {
    let mut figures = Vec::from_iter(figures);
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

/// To the millisecond where that matters.
pub fn seconds(figure: f64) -> String {
    format!("{figure:.*} s", if figure < 1.0 { 3 } else { 2 })
}

pub fn mib(figure: f64) -> String {
    format!("{figure:.1} MiB")
}

pub fn kb(bytes: f64) -> String {
    format!("{:.1} kB", bytes / 1000.0)
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}
