//! `atlasbot review`: the commits on this branch, as if they were a pull request.

use anyhow::{Result, ensure};

use super::{Local, base};
use crate::{
    app::{
        Exit,
        cli::{ReviewArgs, ReviewFormat},
        console,
    },
    domain::{advice::News, receipt::Receipt, repair::coverage, request::Request},
    pipeline::{self, ReviewParams},
    render::{sarif, terminal},
};

impl Local<'_> {
    pub fn review(&self, args: &ReviewArgs) -> Result<Exit> {
        let receipt = self.reviewed(args.base.as_deref(), args.verify_cmd.clone(), args.full)?;
        match args.format {
            ReviewFormat::Text if receipt.base == receipt.head => {
                console::say("Nothing to review.")?
            }
            ReviewFormat::Text => {
                console::print(&terminal::report(console::style(), &receipt))?;
                console::print(&terminal::offer_to_fix(console::style(), &receipt.findings))?;
            }
            ReviewFormat::Json => console::print_json(&receipt)?,
            ReviewFormat::Sarif => console::print_json(&sarif::log(&receipt))?,
        }
        if matches!(args.format, ReviewFormat::Text) && coverage::is_called_for(&receipt) {
            let base = args.base.as_ref().map(|it| format!(" --base {it}")).unwrap_or_default();
            console::say(&format!(
                "\nTo have a model write the missing tests: atlasbot fix coverage{base}"
            ))?;
        }
        if matches!(args.format, ReviewFormat::Text)
            && let Some(advice) = self.count(News::Ran(&receipt), &receipt.policy_commit, true)
        {
            console::print(&terminal::advice::mention(console::style(), &advice))?;
        }
        Ok(receipt.status.into())
    }

    /// The same, with nothing on stdout.
    pub fn reviewed(
        &self,
        base: Option<&str>,
        verify_cmd: Option<String>,
        is_fresh: bool,
    ) -> Result<Receipt> {
        let is_blank = verify_cmd.as_ref().is_some_and(|command| command.trim().is_empty());
        ensure!(!is_blank, "--verify-cmd is empty; give a command, or leave it out");
        let head = self.head()?;
        let named = base.map(|name| base::named(&self.repo, name)).transpose()?;
        let target = named.clone().map_or_else(|| base::by_default(&self.repo, &head), Ok)?;
        let base = self.repo.merge_base(&target, &head)?;
        if base == head {
            base::refuse_uncommitted_work(&self.repo)?;
            console::note("HEAD has no commit that --base lacks, so there is no change to review");
        }
        let policy_commit = named.as_ref().unwrap_or(&head);
        self.mention_left_out(policy_commit)?;

        let branch = self.repo.current_branch().unwrap_or_else(|| head.short().to_owned());
        let request =
            Request { verify_cmd, ..Request::describing(&format!("The latest work on {branch}")) };
        let order = ReviewParams { is_fresh, ..ReviewParams::new(base, head.clone(), request) };
        let receipt = self.within_run(policy_commit, |run| pipeline::review(run, &order))?;
        self.remember_review(&receipt);
        self.count(News::Ran(&receipt), policy_commit, false);
        Ok(receipt)
    }
}
