//! `fix [FINDING]`: gives the last review's findings, with their reproducers, to the coder.

use std::slice;

use anyhow::{Context, Result, bail, ensure};

use super::{Local, base};
use crate::{
    app::{Exit, cli::Format, console},
    domain::{critique::targets, id::FindingId, receipt::Receipt, text::some_of},
    pipeline::{AtlasOrder, LastReviews},
};

impl Local<'_> {
    pub(super) fn fix_findings(
        &self,
        id: Option<&FindingId>,
        base: Option<&str>,
        format: Format,
    ) -> Result<Exit> {
        if base.is_none()
            && let Some(exit) = self.fix_swept(id, format)?
        {
            return Ok(exit);
        }
        let review = self.last_review(base)?;
        let targets = targets::chosen(review.findings.clone(), id.map(slice::from_ref));
        if targets.is_empty() {
            return nothing_to_fix(&review, id, format);
        }
        self.context.require_agents("fix")?;
        let mut order = AtlasOrder::fixing(review.head, targets);
        order.request.verify_cmd = review.request.verify_cmd;
        self.present(self.carry_out(&order)?, format)
    }

    /// Notes `receipt` as the last review. If that fails, the review is still shown.
    pub(super) fn remember_review(&self, receipt: &Receipt) {
        let remembered = self.context.engine().and_then(|engine| {
            LastReviews::of(&engine, &self.repo)?
                .remember(receipt, self.repo.current_branch().as_deref())
        });
        if let Err(error) = remembered {
            console::note(&format!("`atlasbot fix` will not find this review: {error:#}"));
        }
    }

    /// The last review of HEAD. Findings about any other commit may point at the wrong lines, or be
    /// fixed already.
    fn last_review(&self, base: Option<&str>) -> Result<Receipt> {
        let head = self.head()?;
        let target = base.map(|name| base::named(&self.repo, name)).transpose()?;
        let option = base.map(|name| format!(" --base {name}")).unwrap_or_default();
        let advice = format!("run `atlasbot review{option}` first");

        let engine = self.context.engine()?;
        let branch = self.repo.current_branch();
        let review = LastReviews::of(&engine, &self.repo)?.recall(&head, branch.as_deref())?;
        let review =
            review.with_context(|| format!("HEAD has not been reviewed here; {advice}"))?;
        ensure!(
            review.head == head,
            "the last review was of {}, and HEAD is now {}; {advice}",
            review.head.short(),
            head.short()
        );
        if let Some(target) = target {
            ensure!(
                self.repo.merge_base(&target, &head)? == review.base,
                "the last review had another base, {}; {advice}",
                review.base.short()
            );
        }
        Ok(review)
    }
}

/// With no id, the result is the review's own: it may lack evidence, which no coder can supply.
fn nothing_to_fix(review: &Receipt, id: Option<&FindingId>, format: Format) -> Result<Exit> {
    let ids = Vec::from_iter(review.findings.iter().map(|finding| finding.id.to_string()));
    let ids = (!ids.is_empty()).then(|| some_of(&ids));
    let mut text = match (id, ids) {
        (Some(id), Some(ids)) => bail!("the last review has no finding {id}; it has {ids}"),
        (Some(id), None) => bail!("the last review has no finding {id}, nor any other"),
        (None, None) => "Nothing to fix: the last review has no findings.".to_owned(),
        (None, Some(ids)) => format!(
            "Nothing to fix: no finding of the last review blocks. `atlasbot fix ID` takes any of \
             {ids}."
        ),
    };
    if !review.gaps.is_empty() {
        text += " That review lacks evidence, so it is UNVERIFIED.";
    }
    match format {
        Format::Text => console::say(&text)?,
        Format::Json => {
            console::note(&text);
            console::print_json(review)?;
        }
    }
    Ok(review.status.into())
}
