//! What each role is shown.

use serde_json::json;

use super::{AFTER, ATLAS, REVIEW, project, review, run};
use crate::sim::model::{Model, Reply};

#[test]
fn critics_share_a_prefix_that_holds_the_diff() {
    let model = Model::neutral();
    review(&model, &[]).exits(0);

    let asks = model.asks();
    let parts = asks.iter().map(|ask| ask.text.split_once("# Your role: ").unwrap());
    let (shared, own): (Vec<_>, Vec<_>) = parts.unzip();
    assert_eq!(shared, [shared[0]; 3]);
    assert!(shared[0].contains("2 +    return page * size"));
    assert!(shared[0].contains("Pages are counted from one."));
    assert_eq!(own.iter().filter(|lens| lens.contains("SECURITY")).count(), 1);
    assert!(asks.iter().all(|ask| ask.bytes < 7000), "each packet is paid for on every review");
}

#[test]
fn a_credential_reaches_no_model() {
    let token = format!("ghp_{}", "aB3dE5gH7jK9".repeat(3));
    let project = project();
    project.commit(&[("paging.py", &format!("{AFTER}TOKEN = '{token}'\n"))]);
    let model = Model::start(|ask| match ask.turn {
        0 => Reply::call("search", json!({"pattern": "TOKEN"})),
        _ => Reply::neutral(ask),
    });
    run(&project, REVIEW, &model, &[]).exits(1);

    assert!(model.asks_of("security")[1].tool_results[0].contains("TOKEN = '[redacted]'"));
    assert!(model.asks().iter().all(|ask| !ask.body.to_string().contains(&token)));
}

#[test]
fn the_language_of_the_prose_is_passed_on() {
    let model = Model::neutral();
    review(&model, &[("ATLASBOT_REVIEW__LANGUAGE", "Português")]).exits(0);
    assert!(model.asks_of("correctness")[0].text.contains("Português"));
}

#[test]
fn the_coder_hears_the_scout_and_critics_hear_neither() {
    let model = Model::start(|ask| match (ask.role.as_str(), ask.turn) {
        ("scout", _) => Reply::json(json!({"summary": "The scout's own words"})),
        ("coder", 0) => Reply::write_file("README.md", "# Shop\n\nPaging is documented.\n"),
        ("coder", _) => Reply::text("The coder's own words"),
        _ => Reply::neutral(ask),
    });
    run(&project(), ATLAS, &model, &[]).exits(0);

    assert!(model.asks_of("coder")[0].text.contains("The scout's own words"));
    let critic = &model.asks_of("correctness")[0];
    assert!(critic.text.contains("document paging in the README"));
    assert!(!critic.text.contains("own words"));
}
