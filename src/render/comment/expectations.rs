//! The table of what the existing tests expected, and what they expect now.

use super::{Markdown, markdown::md, section};
use crate::{
    domain::receipt::Receipt,
    render::expectations::{Shown, changed},
};

pub fn table(receipt: &Receipt) -> Markdown {
    let cell = |shown| match shown {
        Shown::Code(code) => Markdown::code(code),
        Shown::Words(words) => Markdown::text(words),
    };
    let (shown, more) = changed(&receipt.evidence);
    let rows = shown.into_iter().map(|it| [Markdown::code(&it.place), cell(it.was), cell(it.now)]);
    let table = Markdown::table([md!("Test"), md!("Was"), md!("Now")], rows);
    let more = (more > 0).then(|| md!("The run's JSON receipt lists {} more.", more));
    section(md!("**Changed expectations**"), Markdown::blocks([table].into_iter().chain(more)))
}
