//! A plugin's command, which stands for a request or a question.

use super::{job::Job, outcome::Flow, trigger::Order};
use crate::{domain::conversation::refusal::Refusal, pipeline::Coders, skills::Expansion};

impl Job<'_> {
    pub(super) fn call_plugin(&self, order: &Order, call: &str) -> Flow {
        match self.bot.engine.expand(&self.repo, &self.tip, call).map_err(Refusal::BadRequest)? {
            Expansion::Request(request) => self.implement(&request, Coders::One),
            Expansion::Question(question) => self.ask(order, &question),
        }
    }
}
