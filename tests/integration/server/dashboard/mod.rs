//! The dashboard, over HTTP and in a real browser.

mod browser;
mod health;
mod pages;
mod proxy;
mod states;

use regex::Regex;

use super::deployment::{Database, Deployment};
use super::process::{Answer, Process};

const TOKEN: &str = "a-token-of-decent-length";

/// Starts a server with the dashboard on.
fn serve(deployment: &mut Deployment, options: &[&str]) -> Process {
    deployment.set("SERVER__ADMIN_TOKEN", TOKEN).serve(options)
}

fn get(server: &Process, path: &str) -> Answer {
    server.get(path, &[("authorization", &format!("Bearer {TOKEN}"))])
}

/// The state that each row of a page's lists begins with.
pub fn states(page: &str) -> Vec<String> {
    let badge = Regex::new(r#"<tr><td><span class="badge \w+">([^<]+)"#).unwrap();
    badge.captures_iter(page).map(|found| found[1].to_owned()).collect()
}

#[test]
fn it_is_off_without_a_token_and_closed_without_the_right_one() {
    let mut deployment = Deployment::new(Database::Sqlite);
    let off = deployment.serve(&["--no-workers"]);
    let on = deployment.set("SERVER__ADMIN_TOKEN", TOKEN).serve(&["--no-workers"]);

    for path in [
        "/dashboard",
        "/dashboard/",
        "/dashboard/runs",
        "/dashboard/deliveries",
        "/dashboard/runs/0123456789abcdef",
        "/dashboard/runs/0123456789abcdef/receipt.json",
    ] {
        assert_eq!(off.get(path, &[("authorization", "Bearer ")]).status, 404);
        assert_eq!(on.get(path, &[]).status, 401);
        for wrong in ["Bearer ", "Bearer a-token", "Basic YWRtaW46", "Basic !", TOKEN] {
            assert_eq!(on.get(path, &[("authorization", wrong)]).status, 401, "{wrong}");
        }
    }
    let bearer = format!("Bearer {TOKEN}");
    assert!(
        on.get("/dashboard", &[("authorization", &bearer)]).text.contains("Nothing has run yet")
    );
    assert_eq!(on.post("/dashboard", &[("authorization", &bearer)], b"").status, 405);
}
