//! What the binary costs to run: `cargo bench [-- NAME...]` prints the tables of
//! `references/contributing/benchmarks.md`, which also has the method and the switches.

mod acknowledgement;
mod extremes;
mod meter;
mod peers;
mod releases;
mod review;
mod scale;
mod sent;
mod server;
mod shop;
#[path = "../integration/sim/mod.rs"]
#[expect(dead_code, unused_imports, reason = "the integration tests use the rest")]
mod sim;
mod skills;
mod standard;
#[path = "../integration/support/mod.rs"]
#[expect(dead_code, unused_imports, reason = "the integration tests use the rest")]
mod support;
mod table;
mod waiting;

use std::{env, fs, path::PathBuf, process::Command, process::ExitCode};

use table::Table;

type Benchmark = (&'static str, fn() -> Table);

const USUAL: [Benchmark; 9] = [
    ("standard", || standard::table(&[])),
    ("push", standard::push),
    ("waiting", waiting::table),
    ("weave", waiting::weave_table),
    ("tenfold", scale::tenfold),
    ("large", scale::large),
    ("extremes", extremes::table),
    ("skills", skills::table),
    ("webhooks", acknowledgement::table),
];

/// These install other projects, so they run only when named.
const NAMED_ONLY: [Benchmark; 2] =
    [("peers", || standard::table(&peers::installed())), ("releases", releases::table)];

fn main() -> ExitCode {
    let known = || USUAL.into_iter().chain(NAMED_ONLY);
    let mut chosen = Vec::new();
    for name in env::args().skip(1).filter(|argument| !argument.starts_with('-')) {
        let Some(benchmark) = known().find(|(known, _)| *known == name) else {
            let names = Vec::from_iter(known().map(|(name, _)| name)).join(", ");
            eprintln!("there is no benchmark `{name}`; choose among {names}");
            return ExitCode::from(2);
        };
        chosen.push(benchmark);
    }
    eprintln!("Measuring {}\n", binary().display());
    let mut missed = false;
    for (_, run) in if chosen.is_empty() { &USUAL[..] } else { &chosen } {
        let table = run();
        println!("{table}");
        missed |= table.missed;
    }
    // A debug build is run only to see that the benchmarks work.
    ExitCode::from(u8::from(missed && !cfg!(debug_assertions)))
}

fn binary() -> PathBuf {
    let named = env::var_os("BENCH_BINARY")
        .map(|path| fs::canonicalize(path).expect("BENCH_BINARY exists"));
    named.unwrap_or_else(|| env!("CARGO_BIN_EXE_atlasbot").into())
}

/// A program with nothing of this environment but its `PATH`.
fn isolated(program: PathBuf) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", env::var_os("PATH").unwrap());
    command
}

/// The result of each of `BENCH_RUNS` runs.
fn repeated<T>(run: impl FnMut() -> T) -> Vec<T> {
    let runs =
        env::var("BENCH_RUNS").map_or(3, |runs| runs.parse().expect("BENCH_RUNS is a number"));
    std::iter::repeat_with(run).take(runs.max(1)).collect()
}
