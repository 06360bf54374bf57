//! `atlasbot sweep`, and `fix` after it.

use anyhow::{Context, Result, anyhow, bail};

use super::Local;
use crate::{
    app::{
        Exit,
        cli::{Format, ReviewFormat, SweepArgs},
        console,
    },
    domain::{
        finding::Finding,
        id::FindingId,
        sweep::{asked::Asked, state::Place},
        text::some_of,
    },
    pipeline::{self, LastReviews, SweepStore},
    render::{sarif, terminal},
};

impl Local<'_> {
    pub fn sweep(&self, args: &SweepArgs) -> Result<Exit> {
        let head = self.head()?;
        let paths = args.paths.iter().map(|path| self.path_from_root(path));
        let paths = paths.collect::<Result<Vec<_>>>()?;
        let asked = Asked::new(&paths, args.full, &self.repo.files(&head)?)?;
        self.context.require_agents("sweep")?;
        self.mention_left_out(&head)?;

        let store = SweepStore::local(&self.repo, &head);
        let sweep = |run: &_| pipeline::sweep(run, &head, &asked, &store, Place::Terminal);
        let receipt = self.within_run(&head, sweep)?.map_err(|no_model| anyhow!(no_model))?;
        match args.format {
            ReviewFormat::Text => {
                console::print(&terminal::report(console::style(), &receipt))?;
                console::print(&terminal::sweep::next_steps(console::style(), &receipt))?;
            }
            ReviewFormat::Json => console::print_json(&receipt)?,
            ReviewFormat::Sarif => console::print_json(&sarif::log(&receipt))?,
        }
        Ok(receipt.status.into())
    }

    /// Fixes the finding `id` of a sweep, or all of the last sweep's. Returns `None` if `fix` is
    /// about a review, because that came later.
    pub(super) fn fix_swept(&self, id: Option<&FindingId>, format: Format) -> Result<Option<Exit>> {
        let head = self.head()?;
        let state = SweepStore::local(&self.repo, &head).read()?;
        let Some(last) = state.last_in(Place::Terminal) else { return Ok(None) };
        let (engine, branch) = (self.context.engine()?, self.repo.current_branch());
        let review = LastReviews::of(&engine, &self.repo)?.recall(&head, branch.as_deref())?;
        let is_the_reviews = review.is_some_and(|review| match id {
            Some(id) => review.findings.iter().any(|it| it.id == *id) && review.head == head,
            None => review.finished > last.at,
        });
        if is_the_reviews {
            return Ok(None);
        }
        let findings = state.meant(Place::Terminal, id).unwrap_or_default();
        if findings.is_empty() {
            return nothing_to_fix(&state.open, id, format).map(Some);
        }
        self.context.require_agents("fix")?;
        self.present(self.carry_out(&pipeline::order_to_fix(head, findings))?, format).map(Some)
    }

    /// Paths are typed from the current folder, as they are for git.
    fn path_from_root(&self, path: &str) -> Result<String> {
        let Some(root) = self.repo.work_dir() else { return Ok(path.to_owned()) };
        let typed = self.context.folder.canonicalize()?.join(path);
        let real = typed.canonicalize().unwrap_or(typed);
        let inside = real.strip_prefix(root.canonicalize()?).ok();
        let inside = inside.with_context(|| format!("`{path}` is outside the repository"))?;
        Ok(Some(inside.to_string_lossy()).filter(|it| !it.is_empty()).unwrap_or(".".into()).into())
    }
}

fn nothing_to_fix(open: &[Finding], id: Option<&FindingId>, format: Format) -> Result<Exit> {
    let ids = Vec::from_iter(open.iter().map(|finding| finding.id.to_string()));
    let others = (!ids.is_empty()).then(|| format!("; these are open: {}", some_of(&ids)));
    let others = others.unwrap_or_default();
    if let Some(id) = id {
        bail!("neither a sweep nor a review of HEAD has an open finding {id}{others}");
    }
    let text = format!("Nothing to fix: the last sweep has no open finding{others}.");
    match format {
        Format::Text => console::say(&text)?,
        // There is no receipt to print.
        Format::Json => bail!(text),
    }
    Ok(Exit::Success)
}
