//! The routes that take the App's JWT, and the manifest flow.

use serde_json::{Value, json};

use super::super::auth::{self, Grants, Token};
use super::super::http::{Pager, Reply, Request, require};
use super::super::world::{World, now};
use super::super::{
    APP_ID, APP_SLUG, INSTALLATION_ID, MANIFEST_CODE, Shared, WEBHOOK_SECRET, event,
};
use super::Served;

pub(super) fn serve(shared: &Shared, world: &mut World, pager: &Pager, route: &[&str]) -> Served {
    auth::authenticate_app(pager.request)?;
    match (pager.request.method.as_str(), route) {
        ("GET", ["app"]) => Ok(Reply::json(200, profile(world))),
        ("GET", ["repos", owner, name, "installation"])
            if world.repos.contains_key(&format!("{owner}/{name}")) =>
        {
            Ok(Reply::json(200, installation(world)))
        }
        ("GET", ["app", "installations"]) => Ok(pager.page([installation(world)])),
        ("POST", ["app", "installations", id, "access_tokens"])
            if *id == INSTALLATION_ID.to_string() =>
        {
            mint(world, pager.request)
        }
        ("GET", ["app", "hook", "deliveries"]) => {
            Ok(pager.page(world.app.attempts.iter().rev().map(event::Attempt::to_json)))
        }
        ("POST", ["app", "hook", "deliveries", id, "attempts"]) => {
            let attempt = world.app.attempts.iter().find(|attempt| attempt.id.to_string() == *id);
            let (shared, parcel) =
                (shared.clone(), attempt.ok_or_else(Reply::not_found)?.parcel.clone());
            std::thread::spawn(move || event::deliver(&shared, parcel));
            Ok(Reply::json(202, json!({})))
        }
        _ => Err(Reply::not_found()),
    }
}

fn profile(world: &World) -> Value {
    json!({
        "id": APP_ID,
        "slug": APP_SLUG,
        "name": APP_SLUG,
        "html_url": format!("{}/apps/{APP_SLUG}", world.origin),
        "permissions": world.app.grants.0,
        "events": events(&world.app.grants),
    })
}

fn installation(world: &World) -> Value {
    let accepted = world.app.accepted();
    json!({
        "id": INSTALLATION_ID,
        "app_id": APP_ID,
        "account": {"login": "acme", "type": "Organization"},
        "permissions": accepted.0,
        "events": events(&accepted),
    })
}

fn events(grants: &Grants) -> Vec<&'static str> {
    let always = "check_run check_suite issue_comment pull_request pull_request_review pull_request_review_comment";
    always
        .split(' ')
        .chain(grants.0.contains_key("merge_queues").then_some("merge_group"))
        .chain(grants.0.contains_key("statuses").then_some("status"))
        .chain(grants.0.contains_key("actions").then_some("workflow_run"))
        .collect()
}

fn mint(world: &mut World, request: &Request) -> Served {
    let wanted = request.json().unwrap_or_default();
    // Repositories are named without their owner here.
    let is_wanted = |names: &[Value], repo: &str| {
        names.iter().any(|name| name == repo.split_once('/').unwrap().1)
    };
    let repos: Option<Vec<String>> = wanted["repositories"]
        .as_array()
        .map(|names| world.repos.keys().filter(|repo| is_wanted(names, repo)).cloned().collect());
    require(
        repos.as_ref().is_none_or(|repos| !repos.is_empty()),
        "There is at least one repository that does not exist or is not accessible",
    )?;
    let expires_at = now() + world.app.token_lifetime;
    let token = world.issue_token(Token {
        login: format!("{APP_SLUG}[bot]"),
        repos,
        grants: world.app.accepted(),
        expires_at,
    });
    Ok(Reply::json(
        201,
        json!({"token": token, "expires_at": expires_at, "permissions": world.app.accepted().0}),
    ))
}

pub(super) fn convert_manifest(world: &mut World, code: &str) -> Served {
    if code != MANIFEST_CODE || std::mem::replace(&mut world.app.manifest_converted, true) {
        return Err(Reply::not_found());
    }
    let mut app = profile(world);
    app["pem"] = json!(auth::app_key_pkcs1());
    app["webhook_secret"] = json!(WEBHOOK_SECRET);
    Ok(Reply::json(201, app))
}
