//! How the cost of a review grows with the pull request and with the repository around it.

use std::{
    thread,
    time::{Duration, Instant},
};

use serde_json::json;
use tempfile::TempDir;

use crate::{
    meter::{Cost, memory_mib, own_cpu},
    review::{ATLASBOT, Review},
    sent::Sent,
    server::Server,
    shop::{self, Change, NO_TESTS, Shop, suite},
    sim::{
        github::{Event, Traffic},
        model::Model,
    },
    table::{Table, kb, mib, seconds},
};

pub fn tenfold() -> Table {
    let mut table = Table::new(&["Ten times as much", "CPU", "Peak memory"]);
    let mut row = |label, size: usize, run: fn(usize) -> Cost| {
        let [few, many] = [size, size * 10].map(run);
        let (cpu, peak) = (many.cpu / few.cpu, many.peak_mib / few.peak_mib);
        let cells = [
            format!("{} → {} (×{cpu:.1})", seconds(few.cpu), seconds(many.cpu)),
            format!("{} → {} (×{peak:.1})", mib(few.peak_mib), mib(many.peak_mib)),
        ];
        table.judge(label, &cells, "×12", cpu.max(peak) <= 12.0);
    };
    row("100 → 1,000 changed files", 100, |files| {
        ATLASBOT.read(&Shop::new(2 * files, NO_TESTS), &Change::standard(files)).cost
    });
    row("5,000 → 50,000 other files", 5000, |files| in_grown(files, 1));
    row("200 → 2,000 comments", 200, with_comments);
    row("5,000 → 50,000 commits", 5000, |commits| in_grown(200, commits));
    table
}

fn in_grown(files: usize, commits: usize) -> Cost {
    let shop = Shop::standard();
    shop.grow(files, commits);
    ATLASBOT.read(&shop, &Change::standard(10)).cost
}

/// Half are in the conversation, and half start threads on lines.
fn with_comments(count: usize) -> Cost {
    let (shop, change) = (Shop::standard(), Change::standard(10));
    let pull = shop.pull(&change);
    let body = "Could this step be folded into the one before it? ".repeat(10);
    let mut threads = Vec::new();
    for index in 0..count / 2 {
        pull.comment("reader", &body);
        threads.push(json!({"path": shop::path(index % 10), "line": 45, "body": body}));
    }
    let token = shop.repo.token_of("reader", &[("pull_requests", "write")]);
    let url = format!("{}/repos/{}/pulls/1/reviews", shop.github.api_url(), shop.repo.name);
    (ureq::Agent::config_builder().proxy(None).build().new_agent().post(url))
        .header("authorization", format!("Bearer {token}"))
        .send(json!({"event": "COMMENT", "body": body, "comments": threads}).to_string())
        .unwrap();
    ATLASBOT.handle(&shop, &pull, &pull.opened()).having_read(&change).cost
}

/// The standard ten files, on a branch that left `main` twenty commits ago.
pub fn large() -> Table {
    let (shop, change, follow_up) = (Shop::standard(), Change::standard(10), Change::follow_up());
    shop.grow(50_000, 50_000);
    let pull = shop.pull(&change);
    shop.grow(1, 20);

    let heads = ["50,000 files and 50,000 commits", "CPU", "Peak memory", "Fetched", "Commits"];
    let mut table = Table::new(&heads);
    let cells = |cpu, peak, git: Traffic| {
        [seconds(cpu), mib(peak), kb(git.bytes as f64), git.commits.to_string()]
    };
    let action = ATLASBOT.handle(&shop, &pull, &pull.opened()).having_read(&change);
    let row = cells(action.cost.cpu, action.cost.peak_mib, action.git);
    table.judge("The Action", &row, "1% of the commits", action.git.commits <= 500);

    let Review { cost, git, .. } = with_tests();
    let row = cells(cost.own_cpu, cost.peak_mib, git);
    table.judge("The Action with tests, own CPU", &row, "4.6 s", cost.own_cpu <= 4.6);

    let (model, folder) = (Model::neutral(), TempDir::new().unwrap());
    let server = Server::start(&shop.github, &folder.path().join("data"), &[], &model.env());
    shop.github.set_webhook(&format!("http://{}/webhook", server.address));
    let serve = |event: Event, change: &Change| {
        let finished = || pull.checks().iter().filter(|check| check.conclusion.is_some()).count();
        let (checks, cpu, began) = (finished(), own_cpu(&server.child), Instant::now());
        assert_eq!(event.deliver(), 202);
        while finished() == checks {
            assert!(began.elapsed() < Duration::from_secs(600), "the server posted no verdict");
            thread::sleep(Duration::from_millis(50));
        }
        let cpu = own_cpu(&server.child) - cpu;
        assert!((ATLASBOT.has_posted)(&pull), "{:#?}", pull.check());
        assert_eq!(Sent(model.asks()).files_of(change), change.modules);
        let git = shop.repo.take_traffic();
        (cells(cpu, memory_mib(&server.child, "VmHWM:").unwrap(), git), git.bytes)
    };
    let (row, first) = serve(pull.opened(), &change);
    table.show("The server's first review", &row);
    let (row, second) = serve(follow_up.push_to(&pull), &follow_up);
    table.judge("Its second, after a push", &row, "1% of the first's bytes", second <= first / 100);
    table
}

/// The standard ten files among 50,000, with a suite that reports a hundred tests at once. It runs
/// at base, at head and with probes.
fn with_tests() -> Review {
    let shop = Shop::new(200, &suite(0, 100));
    shop.grow(50_000, 1);
    let review = ATLASBOT.read(&shop, &Change::standard(10));
    assert_eq!(review.receipt()["evidence"]["suite_runs"], 2, "at base and at head");
    review
}
