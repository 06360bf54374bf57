//! Steps, the breaker, the context and the run's budget.

use serde_json::json;

use super::{assert_gap, playing, review};
use crate::sim::model::{Ask, Model, Reply};

fn restless(ask: &Ask) -> Reply {
    Reply::call("search", json!({"pattern": format!("idea {}", ask.nth)}))
}

#[test]
fn the_last_step_is_for_concluding() {
    let steps = [("ATLASBOT_AGENT__READER_STEPS", "3")];
    let obedient =
        playing(
            "security",
            |ask| {
                if ask.wants_text() { Reply::neutral(ask) } else { restless(ask) }
            },
        );
    review(&obedient, &steps).exits(0);
    assert_eq!(obedient.asks_of("security").len(), 3);

    let stubborn = playing("security", restless);
    assert_gap(review(&stubborn, &steps), "3 steps");
    assert_eq!(stubborn.asks_of("security").len(), 3);
}

#[test]
fn the_same_failure_trips_the_breaker() {
    let model = playing("security", |_| Reply::call("read_file", json!({"path": "absent.py"})));
    assert_gap(review(&model, &[]), "read_file absent.py");
    assert_eq!(model.asks_of("security").len(), 3);
}

#[test]
fn a_full_context_is_handed_off() {
    let model = playing("security", |ask| {
        if ask.text.contains("Half way there") {
            Reply::neutral(ask)
        } else if ask.wants_text() {
            Reply::text("Half way there")
        } else {
            Reply::call("search", json!({"pattern": "x".repeat(6000)}))
        }
    });
    review(&model, &[("ATLASBOT_MODEL__CONTEXT_TOKENS", "8000")]).exits(0);

    let last = model.asks_of("security").pop().unwrap();
    assert!(last.text.contains("Half way there") && last.text.contains("return page * size"));
    assert_eq!(last.turn, 0);
}

#[test]
fn a_budget_too_small_for_a_packet_pays_nothing() {
    let model = Model::neutral();
    assert_gap(review(&model, &[("ATLASBOT_LIMITS__TOKENS", "100")]), "limits.tokens");
    assert!(model.asks().is_empty());
}

#[test]
fn the_limit_on_money_stops_every_critic() {
    let model = Model::start(restless);
    let settings = [("ATLASBOT_MODEL__PRICES__INPUT", "1000"), ("ATLASBOT_LIMITS__DOLLARS", "2")];
    assert_gap(review(&model, &settings), "limits.dollars");
    // Two calls reach the limit, and each of the other two critics may have one in flight.
    assert!(model.asks().len() <= 4);
}
