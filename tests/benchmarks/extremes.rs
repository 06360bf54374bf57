//! Inputs far larger than the usual ones.

use std::fs;

use tempfile::TempDir;

use crate::{
    binary, isolated,
    meter::{Cost, measure},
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
    row("Choosing among 1,000 skills", thousand_skills, Some(0.02), 40.0);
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

/// The selector test's hundred skills, each installed under ten names.
fn thousand_skills() -> Cost {
    let folder = TempDir::new().unwrap();
    let rows =
        include_str!("../skills/library.tsv").lines().filter_map(|line| line.split_once('\t'));
    for (number, (name, description)) in rows.cycle().take(1000).enumerate() {
        let skill = folder.path().join(format!("source/{name}-{number}"));
        fs::create_dir_all(&skill).unwrap();
        fs::write(
            skill.join("SKILL.md"),
            format!("---\ndescription: {description:?}\n---\nBody\n"),
        )
        .unwrap();
    }
    let skills = |arguments: [&str; 2]| {
        let mut command = isolated(binary());
        command.arg("skills").args(arguments).current_dir(&folder);
        measure(command.env("ATLASBOT_DATA_DIR", folder.path().join("data")))
    };
    skills(["add", "source"]);
    let (cost, chosen) = skills(["select", "add readiness probes to the Kubernetes Helm chart"]);
    assert!(chosen.starts_with("kubernetes-deploy"), "{chosen}");
    cost
}
