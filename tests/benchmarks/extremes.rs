//! Inputs far larger than the usual ones.

use crate::{
    meter::Cost,
    repeated,
    review::ATLASBOT,
    shop::{Change, NO_TESTS, Shop, suite},
    table::{Table, median, mib, seconds},
};

pub fn table() -> Table {
    let mut table = Table::new(&["Large inputs", "Own CPU", "Peak memory"]);
    let mut row = |label, run: fn() -> Cost, cpu_limit: Option<f64>, peak_limit: f64| {
        let costs = repeated(run);
        let cpu = median(costs.iter().map(|cost| cost.own_cpu));
        let peak = median(costs.iter().map(|cost| cost.peak_mib));
        let target = cpu_limit.map(|limit| format!("{limit} s, ")).unwrap_or_default();
        let met = peak < peak_limit && cpu_limit.is_none_or(|limit| cpu < limit);
        table.judge(label, &[seconds(cpu), mib(peak)], &format!("{target}{peak_limit} MiB"), met);
    };
    row("50,000 test results, at base and at head", many_results, Some(1.0), 100.0);
    row("3,000 changed files", many_files, None, 200.0);
    table
}

fn many_results() -> Cost {
    let review = ATLASBOT.read(&Shop::new(1, &suite(0, 50_000)), &Change::standard(1));
    let evidence = review.receipt()["evidence"].to_string();
    assert!(evidence.contains("case_49999"), "the results were not read");
    review.cost
}

fn many_files() -> Cost {
    let change = Change { lines: 42..44, ..Change::standard(3000) };
    ATLASBOT.read(&Shop::new(3000, NO_TESTS), &change).cost
}
