//! The parts of a receipt that the summary and the gate comment both show.

use super::{Links, Markdown, counted, markdown::md, section, short_list};
use crate::{
    domain::{finding::Source, receipt::Receipt, verdict::Verdict},
    render::evidence,
};

/// The verdict's label. Each verdict has its own symbol, so that no two look alike.
pub fn badge(verdict: Verdict) -> Markdown {
    match verdict {
        Verdict::Clean => md!("✅ VERIFIED"),
        Verdict::Incomplete => md!("❔ UNVERIFIED"),
        Verdict::Disputed => md!("⚠️ UNVERIFIED"),
        Verdict::Blocked => md!("❌ UNVERIFIED"),
    }
}

pub fn left_out(receipt: &Receipt) -> Markdown {
    let parts = receipt.left_out.iter().map(|part| Markdown::text(part.trim_end_matches('.')));
    match Markdown::join(parts, "; ") {
        parts if parts.is_empty() => parts,
        parts => md!("Left out: {}.", parts),
    }
}

pub fn gaps(receipt: &Receipt) -> Markdown {
    let gaps = receipt.gaps.iter().map(|gap| Markdown::long_text(gap.parts().0));
    let settings = receipt.gaps.iter().filter_map(|gap| gap.parts().1);
    let settings = settings.map(|settings| Markdown::fence("toml", settings));
    let blocks = [short_list(gaps, 20)].into_iter().chain(settings);
    section(md!("**Missing evidence**"), Markdown::blocks(blocks))
}

pub fn checks(receipt: &Receipt) -> Markdown {
    let rows = evidence::rows(receipt).into_iter();
    let rows = rows.map(|row| [Markdown::text(row.label), Markdown::text(&row.result)]);
    let critics = (!receipt.models.is_empty()).then(|| [md!("Critics"), critics(receipt)]);
    Markdown::table([md!("Check"), md!("Result")], rows.chain(critics))
}

fn critics(receipt: &Receipt) -> Markdown {
    match receipt.blocking().filter(|finding| finding.source == Source::Critic).count() {
        0 if receipt.critics_complete() => md!("Nothing blocking"),
        0 => md!("Did not read all of the change"),
        blocking => counted(blocking, "blocking finding"),
    }
}

/// The run's tokens and time, as in "48k tokens · 2 min".
pub fn cost(receipt: &Receipt) -> Markdown {
    let tokens = receipt.spend.in_words(|tokens| match tokens {
        few @ ..1_000 => few.to_string(),
        many => format!("{}k", many / 1_000),
    });
    let tokens = Markdown::text(&tokens.unwrap_or_default());
    let time = match receipt.finished.duration_since(receipt.started).as_secs().unsigned_abs() {
        seconds @ ..120 => md!("{} s", seconds),
        seconds => md!("{} min", seconds / 60),
    };
    Markdown::join([tokens, time], " · ")
}

/// Where the evidence came from, and what was not looked at.
pub fn provenance(links: &Links, receipt: &Receipt) -> Markdown {
    let (base, judged) = (links.commit(&receipt.base), links.commit(receipt.examined()));
    let models = Markdown::join(receipt.models.iter().map(|model| Markdown::code(model)), ", ");
    let facts = [
        Some(md!("Run `{}` judged {} against {}", receipt.run, judged, base)),
        Some(md!("Settings from {}", links.commit(&receipt.policy_commit))),
        receipt
            .since
            .as_ref()
            .map(|since| md!("Critics read what changed since {}", links.commit(since))),
        receipt.sandbox.map(|sandbox| md!("Sandbox: {}", Markdown::text(&sandbox.to_string()))),
        (!models.is_empty()).then(|| md!("Models: {}", models)),
        (!receipt.refuted.is_empty()).then(|| {
            md!(
                "Refuted by a test or by a model that checked, and therefore not shown: {}",
                counted(receipt.refuted.len(), "claim")
            )
        }),
        (receipt.dropped > 0).then(|| {
            md!(
                "Dropped for naming a file that does not exist: {}",
                counted(receipt.dropped, "claim")
            )
        }),
    ];
    let assumptions = receipt.assumptions.iter().map(|text| Markdown::text(text));
    let skipped = receipt.skipped.iter().map(|file| {
        md!("{} ({})", Markdown::code(&file.path), Markdown::text(&file.reason.to_string()))
    });
    Markdown::blocks([
        Markdown::list(facts.into_iter().flatten()),
        section(md!("Assumed:"), short_list(assumptions, 20)),
        section(md!("Skipped by the critics:"), short_list(skipped, 50)),
    ])
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Parser};

    use super::*;
    use crate::{
        domain::{finding::Gap, receipt::RunKind, testing::receipt},
        render::terminal::{Style, report},
    };

    #[test]
    fn settings_can_be_copied_from_a_comment_and_a_terminal() {
        let settings = "[verify]\nsetup = '''\nnpm i @shop/cli\n```\n<b>'''\n";
        let gap = Gap::with_settings("Set-up failed.", settings);
        let receipt = Receipt { gaps: vec![gap], ..receipt(RunKind::Review) };
        let comment = gaps(&receipt);
        assert!(Parser::new(comment.as_str()).any(|event| event == Event::Text(settings.into())));
        assert!(report(Style::Plain, &receipt).contains(&format!("\n{settings}")));
    }
}
