//! Publishes a review through its three channels. What one refuses, the next carries.

use super::{
    check::{self, Check},
    job::Job,
    outcome::{Flow, Handled},
    threads::worth_saying,
};
use crate::{
    domain::{
        conversation::{conclusion::Conclusion, marker::Pushed, standing::Standing},
        receipt::Receipt,
    },
    github::CheckReport,
    render::comment::{Body, summary::Summary},
};

/// A finished review, with what the conversation knows about it.
pub(super) struct Reviewed<'a> {
    pub receipt: Receipt,
    pub before: Option<&'a Standing>,
    pub after: Standing,
    pub pushed: Option<&'a Pushed>,
    pub check: &'a Check,
}

impl Job<'_> {
    /// Each step can be repeated, and the check goes last: while it is unfinished, so is the rest.
    pub(super) fn publish(&self, reviewed: Reviewed<'_>) -> Flow {
        let Reviewed { receipt, before, after, pushed, check } = reviewed;
        let mut refusals = Vec::new();

        let mut unsaid = worth_saying(&receipt);
        let said = self.unsaid(&receipt, before).and_then(|findings| {
            unsaid = findings;
            self.say(&receipt, &unsaid)
        });
        match self.unless_worth_retrying(said)? {
            Ok(()) => unsaid.clear(),
            Err(error) => refusals.push(error.to_string()),
        }
        if let Some(before) = before
            && let Err(error) =
                self.unless_worth_retrying(self.resolve_threads(&receipt, before))?
        {
            tracing::warn!("{error}");
        }
        refusals.extend(check.as_ref().err().map(ToString::to_string));

        let (site, held) = (&self.site, after.held);
        let summary = Summary {
            site,
            receipt: &receipt,
            before,
            unsaid: &unsaid,
            pushed,
            held,
            troubles: &refusals,
        };
        let text = summary.text();
        let commented =
            self.unless_worth_retrying(self.talk.put_summary(&Body::new(&after, text.clone())))?;

        let conclusion = Conclusion::of(receipt.verdict(), &receipt.policy);
        let report = CheckReport {
            annotations: check::annotations(&unsaid),
            ..check::completed(conclusion, &summary.title(), text.clone())
        };
        let checked = self.unless_worth_retrying(self.finish_check(check, &report))?;

        // A fork's run is read-only by design, and reports through the job instead.
        let failure = match (&commented, &checked) {
            (Err(comment), Err(check)) if !self.is_read_only_by_design() => {
                Some(format!("nothing could be published: {comment}; {check}"))
            }
            _ => None,
        };
        if let Err(error) = commented {
            tracing::warn!("{error}");
        }
        Ok(Handled {
            conclusion: Some(conclusion),
            report: Some(text.to_string()),
            check_refused: checked.is_err(),
            failure,
            ..Handled::of(receipt)
        })
    }
}
