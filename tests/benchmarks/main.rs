//! What the binary costs to run: `cargo bench [-- NAME]`.
//!
//! `BENCH_BINARY` names another binary to measure, and `BENCH_RUNS` how often (3 by default).

mod acknowledgement;
mod meter;
mod scenarios;
mod selection;
#[path = "../integration/sim/mod.rs"]
#[expect(dead_code, unused_imports, reason = "the integration tests use the rest")]
mod sim;
#[path = "../integration/support/mod.rs"]
#[expect(dead_code, unused_imports, reason = "the integration tests use the rest")]
mod support;
mod weave;

use std::{env, process::ExitCode};

use meter::Cost;

struct Benchmark {
    name: &'static str,
    run: fn() -> Cost,
    /// The targets, which hold for a release build.
    cpu_seconds: Option<f64>,
    peak_mib: f64,
}

const BENCHMARKS: [Benchmark; 4] = [
    Benchmark {
        name: "ten-file-review",
        run: scenarios::ten_files,
        cpu_seconds: Some(0.3),
        peak_mib: 40.0,
    },
    Benchmark {
        name: "50000-test-results",
        run: scenarios::many_results,
        cpu_seconds: Some(1.0),
        peak_mib: 100.0,
    },
    Benchmark {
        name: "3000-changed-files",
        run: scenarios::many_files,
        cpu_seconds: None,
        peak_mib: 200.0,
    },
    Benchmark {
        name: "select-among-1000-skills",
        run: selection::thousand_skills,
        cpu_seconds: Some(0.02),
        peak_mib: 40.0,
    },
];

fn main() -> ExitCode {
    let filter =
        env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let runs =
        env::var("BENCH_RUNS").map_or(3, |runs| runs.parse().expect("BENCH_RUNS is a number"));
    println!("{}, median of {runs}\n", scenarios::binary().display());
    println!("| Benchmark | Own CPU | Children's CPU | Wall | Peak memory | Target | Met |");
    println!("|---|---|---|---|---|---|---|");
    let chosen = BENCHMARKS.iter().filter(|benchmark| benchmark.name.contains(&filter));
    let mut missed = chosen.filter(|benchmark| !benchmark.report(runs)).count();
    if acknowledgement::NAME.contains(&filter) && !acknowledgement::report() {
        missed += 1;
    }
    if weave::NAME.contains(&filter) && !weave::report() {
        missed += 1;
    }
    // A debug build is run only to see that the benchmarks work.
    ExitCode::from(u8::from(missed > 0 && !cfg!(debug_assertions)))
}

impl Benchmark {
    /// Prints one row, and says whether the targets were met.
    fn report(&self, runs: usize) -> bool {
        let costs: Vec<Cost> = (0..runs.max(1)).map(|_| (self.run)()).collect();
        let median = |figure: fn(&Cost) -> f64| {
            let mut figures: Vec<f64> = costs.iter().map(figure).collect();
            figures.sort_by(f64::total_cmp);
            figures[figures.len() / 2]
        };
        let (cpu, peak) = (median(|cost| cost.cpu_seconds), median(|cost| cost.peak_mib));
        let met = peak < self.peak_mib && self.cpu_seconds.is_none_or(|target| cpu < target);
        println!(
            "| {} | {cpu:.2} s | {:.2} s | {:.2} s | {peak:.1} MiB | {}{} MiB | {} |",
            self.name,
            median(|cost| cost.children_cpu_seconds),
            median(|cost| cost.wall_seconds),
            self.cpu_seconds.map(|target| format!("{target} s, ")).unwrap_or_default(),
            self.peak_mib,
            if met { "yes" } else { "no" },
        );
        met
    }
}
