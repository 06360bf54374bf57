//! What a bot sent to the model.

use std::collections::HashSet;

use regex::Regex;

use crate::{shop::Change, sim::model::Ask};

pub struct Sent(pub Vec<Ask>);

impl Sent {
    pub fn bytes(&self) -> f64 {
        self.0.iter().map(|ask| ask.bytes as f64).sum()
    }

    /// How many of the change's files had every new line reach the model.
    pub fn files_of(&self, change: &Change) -> usize {
        let number = Regex::new("[0-9]+").unwrap();
        let texts = self.0.iter().flat_map(|ask| ask.tool_results.iter().chain([&ask.text]));
        let seen: HashSet<&str> =
            texts.flat_map(|text| number.find_iter(text)).map(|found| found.as_str()).collect();
        let is_seen = |module, line| seen.contains(change.serial(module, line).as_str());
        (0..change.modules)
            .filter(|&module| change.lines.clone().all(|line| is_seen(module, line)))
            .count()
    }

    /// The share of the bytes in which a request starts as an earlier one to the same model did.
    pub fn repeated(&self) -> f64 {
        let prompts = Vec::from_iter(self.0.iter().map(as_cached));
        let repeated = prompts.iter().enumerate().map(|(index, prompt)| {
            let shared = |earlier: &String| {
                prompt.bytes().zip(earlier.bytes()).take_while(|(ours, its)| ours == its).count()
            };
            let earlier =
                (0..index).filter(|&other| self.0[other].model() == self.0[index].model());
            earlier.map(|other| shared(&prompts[other])).max().unwrap_or(0)
        });
        repeated.sum::<usize>() as f64 / self.bytes()
    }
}

/// A request's parts, in the order in which a provider caches them.
fn as_cached(ask: &Ask) -> String {
    let parts = ["tools", "system", "messages"].into_iter().filter_map(|part| ask.body.get(part));
    parts.map(ToString::to_string).collect()
}
