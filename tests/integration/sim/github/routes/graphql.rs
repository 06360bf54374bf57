//! The GraphQL operations that the bot uses, told apart by the field that they name.

use serde_json::{Value, json};

use super::super::auth::Token;
use super::super::http::{Reply, Request};
use super::super::world::World;
use super::{Served, text};

const THREAD_PREFIX: &str = "PRRT_";

/// An error's type, which goes out under HTTP 200.
type Problem = &'static str;

pub(super) fn serve(world: &mut World, request: &Request) -> Served {
    let token = world.authenticate(request)?;
    let body = request.json()?;
    let (query, variables) = (text(&body, "query")?, &body["variables"]);
    let data = if query.contains("resolveReviewThread(") {
        resolve(world, &token, variables)
    } else if query.contains("reviewThreads(first:") {
        threads(world, &token, query, variables)
    } else if query.contains("refUpdateRule {") {
        protection(world, &token, variables)
    } else if query.contains("viewer {") {
        Ok(json!({"viewer": {"login": token.login}}))
    } else {
        Err("UNDEFINED_FIELD")
    };
    Ok(Reply::json(
        200,
        match data {
            Ok(data) => json!({"data": data}),
            Err(kind) => {
                json!({"data": null, "errors": [{"type": kind, "message": "Resource not accessible by integration"}]})
            }
        },
    ))
}

fn threads(world: &World, token: &Token, query: &str, variables: &Value) -> Result<Value, Problem> {
    token.may_read("pull_requests").map_err(|_| "FORBIDDEN")?;
    // A query names its variables as it likes.
    let argument = |name: &str| {
        let (_, rest) = query.split_once(&format!("{name}: $"))?;
        variables.get(rest.split(|next: char| !next.is_alphanumeric()).next()?)
    };
    let find = || {
        let name = format!("{}/{}", argument("owner")?.as_str()?, argument("name")?.as_str()?);
        let repo = world.repos.get(&name).filter(|_| token.reaches(&name))?;
        repo.issue(argument("number")?.as_u64()?)?.pull.as_ref()
    };
    let all = &find().ok_or("NOT_FOUND")?.review_comments;
    let firsts: Vec<_> = all.iter().filter(|comment| comment.in_reply_to.is_none()).collect();
    let start =
        argument("after").and_then(Value::as_str).map_or(0, |cursor| cursor.parse().unwrap());
    let end = firsts.len().min(start + world.page_size);
    let nodes = firsts[start..end].iter().map(|first| {
        let comments = all.iter().filter(|it| it.in_reply_to.unwrap_or(it.id) == first.id).map(|it| {
            let (editor, at) = it.edited.clone().unzip();
            let editor = editor.map(|login| json!({"login": login}));
            json!({"fullDatabaseId": it.id.to_string(), "databaseId": it.id, "lastEditedAt": at, "editor": editor})
        });
        json!({
            "id": format!("{THREAD_PREFIX}{}", first.id),
            "isResolved": first.resolved,
            "comments": {"nodes": Vec::from_iter(comments)},
        })
    });
    let page = json!({
        "pageInfo": {"hasNextPage": end < firsts.len(), "endCursor": end.to_string()},
        "nodes": nodes.collect::<Vec<_>>(),
    });
    Ok(json!({"repository": {"pullRequest": {"reviewThreads": page}}}))
}

fn protection(world: &World, token: &Token, variables: &Value) -> Result<Value, Problem> {
    let [owner, name, reference] =
        ["owner", "name", "ref"].map(|key| variables[key].as_str().unwrap_or_default());
    let repo = world.repos.get(&format!("{owner}/{name}")).filter(|it| token.reaches(&it.name));
    let mut branches = repo.ok_or("NOT_FOUND")?.signing.by_protection.iter();
    let applies = branches.any(|branch| reference == format!("refs/heads/{branch}"));
    let rule = applies.then(|| json!({"requiresSignatures": true}));
    Ok(json!({"repository": {"ref": {"refUpdateRule": rule}}}))
}

fn resolve(world: &mut World, token: &Token, variables: &Value) -> Result<Value, Problem> {
    token.may_write("pull_requests").and(token.may_write("contents")).map_err(|_| "FORBIDDEN")?;
    let id = &variables["threadId"];
    let first = (world.repos.values_mut().filter(|repo| token.reaches(&repo.name)))
        .flat_map(|repo| &mut repo.issues)
        .flat_map(|issue| &mut issue.pull)
        .flat_map(|pull| &mut pull.review_comments)
        .find(|comment| *id == format!("{THREAD_PREFIX}{}", comment.id));
    first.ok_or("NOT_FOUND")?.resolved = true;
    Ok(json!({"resolveReviewThread": {"thread": {"id": id}}}))
}
