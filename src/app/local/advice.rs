//! `advise` and `apply`, and the counting behind them.

use anyhow::{Result, anyhow};
use serde_json::json;

use super::Local;
use crate::{
    app::{
        Exit,
        cli::{ApplyArgs, Format},
        console,
    },
    domain::{
        advice::{Advice, News, NotApplied, Occasion},
        id::Sha,
    },
    pipeline::Adviser,
    render::terminal,
};

impl Local<'_> {
    pub fn advise(&self, format: Format) -> Result<Exit> {
        let (engine, head) = (self.context.engine()?, self.head()?);
        let advice = Adviser::local(&engine, &self.repo, &head)?.advice()?;
        match format {
            Format::Text => console::print(&terminal::advice::list(console::style(), &advice))?,
            Format::Json => console::print_json(&json!({ "advice": advice }))?,
        }
        Ok(Exit::Success)
    }

    pub fn apply(&self, args: &ApplyArgs) -> Result<Exit> {
        let (engine, head) = (self.context.engine()?, self.head()?);
        let order = Adviser::local(&engine, &self.repo, &head)?.order(&args.id, &head)?;
        let order = order.map_err(|why| match why {
            NotApplied::Unknown(_) => anyhow!("{why}; `atlasbot advise` lists what there is"),
            _ => why.into(),
        })?;
        self.present(self.carry_out(&order)?, args.output.format)
    }

    /// Adds `news` to the history, under the settings of `tip`. With `has_summary`, it returns the
    /// advice to mention. A failure is only logged, so that it never fails the work itself.
    pub(super) fn count(&self, news: News, tip: &Sha, has_summary: bool) -> Option<Advice> {
        let key = match news {
            News::Ran(receipt) => receipt.run.to_string(),
            _ => fastrand::u64(..).to_string(),
        };
        let occasion = Occasion { key, has_summary, ..Occasion::default() };
        let counted = (self.context.engine())
            .and_then(|engine| Adviser::local(&engine, &self.repo, tip)?.count(news, &occasion));
        counted.inspect_err(|error| tracing::warn!("nothing was counted: {error:#}")).ok()?
    }
}
