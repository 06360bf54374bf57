//! `learn`: from a topic to a skill that waits for approval.

use anyhow::Result;

use super::{Local, atlas::text_of};
use crate::{
    app::{Exit, cli::LearnArgs},
    domain::learn,
    pipeline::AtlasOrder,
};

impl Local<'_> {
    pub fn learn(&self, args: &LearnArgs) -> Result<Exit> {
        let order = AtlasOrder::new(self.head()?, learn::request(&text_of(&args.topic)?)?);
        self.context.require_agents("learn")?;
        self.present(self.carry_out(&order)?, args.output.format)
    }
}
