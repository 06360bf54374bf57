//! Every page in chromium: at a desktop's width, and at a phone's behind a proxy's prefix.

use std::{collections::BTreeSet, fs};

use serde_json::{Value, json};

use super::{
    Database, Deployment, TOKEN,
    browser::{Browser, HEIGHT},
    get, proxy, serve,
};
use crate::{
    conversation::scene::{Scene, WITH_TESTS, assert_says},
    server::{deployment::offered, wait::until_some},
    sim::model::Reply,
};

const HOSTILE: &str = "<script>document.title = 'taken'</script> ![x](https://example.invalid/x.png) \
                       [x](javascript:alert(1))";
const CORRECT: &str = "exports.size = 10;\nexports.offset = (page) => (page - 1) * exports.size;\n";
const REPRODUCER: &str = "\
const assert = require('node:assert');
const { offset } = require('./paging.js');
require('node:test')('page 1 starts at row 0', () => assert.equal(offset(1), 0));
";
const OLD_RUNS: usize = 60;

on_both_databases!(an_operator_finds_their_way_at_both_widths_and_behind_a_prefix);

/// A visit to the dashboard at one width and address.
struct Tour<'a> {
    browser: &'a mut Browser,
    /// The overview's address.
    root: String,
    width: u32,
    /// Goes in the names of the screenshots, which are taken if `SCREENSHOTS` is set.
    name: &'a str,
}

fn an_operator_finds_their_way_at_both_widths_and_behind_a_prefix(database: Database) {
    let scene = Scene::with_settings(WITH_TESTS);
    scene.repo.commit("main", &[("paging.js", CORRECT)]);
    let mut deployment = Deployment::of(&scene, database);
    let server = serve(&mut deployment, &[]);
    let pull = scene.pull();
    scene.critic_reports(&[json!({
        "severity": "HIGH", "path": "paging.js", "line": 2,
        "title": "`offset` skips the first page",
        "body": format!("Pages count from 1, so `offset(1)` must be 0. {HOSTILE}"),
        "reproducer": {"path": "offset.test.js", "content": REPRODUCER},
    })]);
    deployment.play(&pull.opened());
    let review = deployment.sql("SELECT id FROM runs").remove(0);
    scene.critic_reports(&[]);
    scene.coder_writes(&[("README.md", "Pages start at 1.\n")]);
    deployment.play(&pull.comment("writer", "/atlasbot atlas document where pages start"));
    let proposal = offered(&pull).unwrap();
    scene.cast("explainer", |_| Reply::error(401, "authentication_error", "Invalid key"));
    deployment.play(&pull.comment("writer", "/atlasbot why is `size` 10?"));
    add_history(&deployment);
    assert_eq!(get(&server, "/dashboard/runs/..%2F..").status, 400);
    assert_eq!(get(&server, "/dashboard/runs/0123456789abcdef").status, 404);

    let folder = deployment.path("chromium");
    let browser = &mut Browser::start(&folder);
    let behind_proxy = format!("{}{}", proxy::in_front_of(&server.address), proxy::PREFIX);
    let name = if database == Database::Sqlite { "sqlite" } else { "postgres" };
    for (width, host) in [(1280, &server.address), (390, &behind_proxy)] {
        browser.set_width(width);
        let root = format!("http://admin:{TOKEN}@{host}/dashboard");
        let mut tour = Tour { browser, root, width, name };
        tour.overview_and_proposal(
            &proposal,
            &format!("{}/acme/shop/pull/1", scene.github.web_url()),
        );
        tour.review(&review);
        tour.lists();
        tour.wrong_addresses(&review);
    }

    browser.click("Download the JSON receipt");
    let file = folder.join(format!("receipt-{review}.json"));
    let receipt: Value = until_some("the receipt is downloaded", || {
        serde_json::from_slice(&fs::read(&file).ok()?).ok()
    });
    assert_eq!(receipt["run"], review);
}

/// Adds old runs that all began in one millisecond, their deliveries, and a piece of advice.
fn add_history(deployment: &Deployment) {
    let at = jiff::Timestamp::now().as_millisecond() - 5 * 3_600_000;
    let rows = |row: &dyn Fn(usize) -> String| Vec::from_iter((0..OLD_RUNS).map(row)).join(", ");
    deployment.sql(&format!(
        "INSERT INTO runs (id, repository, number, started_at, kind, verdict, title) VALUES {}",
        rows(&|n| format!(
            "('ab{n:014}', 'Acme/Site', {n} + 1, {at}, 'sweep', 'clean', 'Look for bugs')"
        ))
    ));
    deployment.sql(&format!(
        "INSERT INTO deliveries (seq, id, event, repository, number, work, round, state, received_at, due_at, finished_at) {} VALUES {}",
        if deployment.postgres.is_some() { "OVERRIDING SYSTEM VALUE" } else { "" },
        rows(&|n| format!("(-1 - {n}, 'old-{n}', 'issue_comment', 'acme/site', 1, 'request', 0, 'done', {at}, {at}, {at})"))
    ));
    deployment.sql("DELETE FROM advice");
    deployment.sql(include_str!("../samples/0007_advice.sql"));
}

impl Tour<'_> {
    fn overview_and_proposal(&mut self, proposal: &str, pull_request: &str) {
        self.visit("");
        let advice = "/atlasbot apply 5d41402a";
        self.shows("overview", &["answered 401", proposal, advice, "1 blocked", "60 verified"]);
        assert_says(
            &self.browser.string("document.querySelector('main *').innerText"),
            "attention",
        );

        self.browser.follow("document where pages start");
        let approval = format!("/atlasbot approve {proposal}");
        self.shows("proposal", &["+Pages start at 1.", "Critics", &approval, "CHECKING"]);
        assert_eq!(self.badges_in_view()[..2], ["waiting for approval", "verified"]);
        assert_eq!(self.browser.string("document.querySelector('.standing a').href"), pull_request);
    }

    fn review(&mut self, run: &str) {
        self.visit("/deliveries");
        self.browser.follow(run);
        let proof =
            ["assert.equal(offset(1), 0)", "10 == 0", "paging.js:2", "<script>document.title"];
        self.shows("review", &proof);
        assert_eq!(self.badges_in_view()[..2], ["finished", "blocked"]);
        assert!(self.texts("code").contains(&"offset(1)".to_owned()));
        assert_eq!(self.texts("script, img, a[href^=javascript], a[href*=invalid]"), [""; 0]);
        assert!(!self.texts(".timeline strong").contains(&"VERIFIED".to_owned()));
    }

    fn lists(&mut self) {
        for (list, more) in [("Runs", "More runs"), ("Deliveries", "More deliveries")] {
            self.visit("");
            self.browser.follow(more);
            self.shows(&list.to_lowercase(), &[list]);
            assert!(self.badges_in_view().len() >= 3);
            self.browser.evaluate("document.querySelector('input').value = 'acme/SITE'");
            self.browser.follow("Filter");
            let mut rows = self.texts(".main code");
            self.browser.follow("Older");
            rows.extend(self.texts(".main code"));
            assert_eq!(rows.len(), OLD_RUNS);
            assert_eq!(BTreeSet::from_iter(rows).len(), OLD_RUNS);
            assert_eq!(self.texts("a[rel=next]"), [""; 0]);
        }
        for (query, rows) in [
            ("runs?state=waiting", 1),
            ("runs?verdict=verified&repository=acme/shop", 1),
            ("runs?kind=sweep&repository=acme/site%237", 1),
            ("runs?state=pushed", 0),
            ("deliveries?state=failed", 0),
        ] {
            self.visit(&format!("/{query}"));
            assert_eq!(self.texts("tbody tr").len(), rows, "{query}");
        }
    }

    /// Ends on the page of `run`.
    fn wrong_addresses(&mut self, run: &str) {
        for (address, name, words) in [
            ("/no/such/page", "unknown", "Page not found"),
            ("/runs/0123456789abcdef/", "no-run", "Run not found"),
            ("/runs/ab", "ambiguous", "Which run?"),
            ("/runs/ab00000000000001/receipt.json", "no-receipt", "Receipt not found"),
            ("/../dash", "outside", "Page not found"),
        ] {
            self.visit(address);
            self.shows(name, &[words]);
            self.browser.follow("Back to the overview");
            assert_says(&self.browser.text(), "Latest runs");
        }
        for (address, words) in [
            ("/", "Latest runs"),
            ("/runs/?kind=weave", "No run matches"),
            (&format!("/runs/{}/", &run[..14]), run),
        ] {
            self.visit(address);
            self.shows("slash", &[words]);
        }
    }

    fn visit(&mut self, rest: &str) {
        self.browser.visit(&format!("{}{rest}", self.root));
    }

    /// Asserts that the page has its style, fits the screen, and shows each of `texts`.
    #[track_caller]
    fn shows(&mut self, page: &str, texts: &[&str]) {
        if std::env::var_os("SCREENSHOTS").is_some() {
            self.browser.screenshot(&format!("dashboard-{}-{}-{page}.png", self.name, self.width));
        }
        let shown = self.browser.text();
        texts.iter().for_each(|text| assert_says(&shown, text));
        assert_eq!(self.browser.evaluate("getComputedStyle(document.body).margin"), "0px");
        let width = self.browser.evaluate("document.documentElement.scrollWidth");
        assert!(width.as_u64().unwrap() <= self.width.into(), "{page} is {width} px wide");
    }

    fn texts(&mut self, selector: &str) -> Vec<String> {
        self.texts_where(selector, "true")
    }

    /// The verdicts and states that can be read without scrolling.
    fn badges_in_view(&mut self) -> Vec<String> {
        self.texts_where(
            ".badge",
            &format!("box.right <= {} && box.bottom <= {HEIGHT}", self.width),
        )
    }

    fn texts_where(&mut self, selector: &str, condition: &str) -> Vec<String> {
        let script = format!(
            "[...document.querySelectorAll({selector:?})]
                .filter(it => (box => {condition})(it.getBoundingClientRect())).map(it => it.innerText)"
        );
        serde_json::from_value(self.browser.evaluate(&script)).unwrap()
    }
}
