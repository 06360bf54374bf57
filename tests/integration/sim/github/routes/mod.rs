//! The API's routes. Anything that is not here answers 404.

mod actions;
mod app;
mod checks;
mod comments;
mod contents;
mod git_data;
mod graphql;
mod issues;
mod pulls;
mod reviews;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

pub use self::actions::SIGNATURE as LOG_SIGNATURE;
use super::auth::Token;
use super::http::{Pager, Reply, Request, require};
use super::world::{IssueState, PullState, RepoState};
use super::{Shared, shapes};

/// A refusal is an `Err`, so that `?` ends the request.
type Served = Result<Reply, Reply>;

pub(super) fn serve(shared: &Shared, request: &Request) -> Served {
    if request.header("user-agent").is_none() {
        return Err(Reply::error(403, "Please make sure your request has a User-Agent header"));
    }
    let world = &mut *shared.lock();
    if let Some(file) = world.downloads.get(request.uri.path()) {
        return Ok(Reply::raw(200, file.clone()));
    }
    if let Some(log) = actions::stored_log(world, request) {
        return log;
    }
    if request.uri.path() == world.graphql_path() {
        return graphql::serve(world, request);
    }
    let path = request.uri.path().strip_prefix(world.api_prefix).ok_or_else(Reply::not_found)?;
    let decoded: Vec<_> =
        path.split('/').skip(1).map(|part| percent_decode_str(part).decode_utf8_lossy()).collect();
    let route: Vec<&str> = decoded.iter().map(AsRef::as_ref).collect();
    let pager = Pager { request, origin: world.origin.clone(), max_size: world.page_size };
    match route[..] {
        ["app-manifests", code, "conversions"] if request.method == "POST" => {
            app::convert_manifest(world, code)
        }
        ["app", ..] | ["repos", _, _, "installation"] => app::serve(shared, world, &pager, &route),
        ["user"] => match world.authenticate(request)? {
            token if token.is_installation() => Err(Reply::forbidden()),
            token => Ok(Reply::json(200, shapes::user(&token.login))),
        },
        ["users", login] => {
            world.authenticate(request)?;
            Ok(Reply::json(200, shapes::user(login)))
        }
        ["repos", owner, name, ref rest @ ..] => {
            let (token, name) = (world.authenticate(request)?, format!("{owner}/{name}"));
            let repo = world
                .repos
                .get_mut(&name)
                .filter(|_| token.reaches(&name))
                .ok_or_else(Reply::not_found)?;
            RepoCall { repo, token, request, pager }.route(rest)
        }
        _ => Err(Reply::not_found()),
    }
}

/// A request under `/repos/OWNER/NAME`.
struct RepoCall<'a> {
    repo: &'a mut RepoState,
    token: Token,
    request: &'a Request,
    pager: Pager<'a>,
}

impl RepoCall<'_> {
    fn route(&mut self, route: &[&str]) -> Served {
        let id = |text: &str| text.parse::<u64>().map_err(|_| Reply::not_found());
        match (self.request.method.as_str(), route) {
            ("GET", []) => Ok(Reply::json(200, self.repo.repository_json())),
            ("GET", ["collaborators", login, "permission"]) => Ok(self.permission(login)),
            ("PATCH", ["issues", "comments", comment]) => self.edit_comment(id(comment)?),
            ("DELETE", ["issues", "comments", comment]) => self.delete_comment(id(comment)?),
            ("POST", ["issues", "comments", comment, "reactions"]) => {
                self.react_to_comment(id(comment)?)
            }
            ("GET", ["issues"]) => self.list_issues(),
            ("POST", ["issues"]) => self.create_issue(),
            ("PATCH", ["issues", number]) => self.edit_issue(id(number)?),
            ("GET", ["issues", number]) => self.get_issue(id(number)?),
            ("GET", ["issues", number, "comments"]) => self.list_comments(id(number)?),
            ("POST", ["issues", number, "comments"]) => self.create_comment(id(number)?),
            ("GET", ["issues", number, "labels"]) => self.list_labels(id(number)?),
            ("PUT", ["issues", number, "labels"]) => self.set_labels(id(number)?),
            ("GET", ["pulls"]) => self.list_pulls(),
            ("POST", ["pulls"]) => self.create_pull(),
            ("PATCH", ["pulls", "comments", comment]) => self.edit_review_comment(id(comment)?),
            ("POST", ["pulls", "comments", comment, "reactions"]) => {
                self.react_to_review_comment(id(comment)?)
            }
            ("GET", ["pulls", number]) => self.get_pull(id(number)?),
            ("GET", ["pulls", number, "commits"]) => self.list_commits(id(number)?),
            ("GET", ["pulls", number, "files"]) => self.list_files(id(number)?),
            ("GET", ["pulls", number, "reviews"]) => self.list_reviews(id(number)?),
            ("POST", ["pulls", number, "reviews"]) => self.create_review(id(number)?),
            ("GET", ["pulls", number, "comments"]) => self.list_review_comments(id(number)?),
            ("POST", ["pulls", number, "comments", first, "replies"]) => {
                self.reply(id(number)?, id(first)?)
            }
            ("POST", ["check-runs"]) => self.create_check_run(),
            ("GET", ["check-runs", run]) => self.get_check_run(id(run)?),
            ("PATCH", ["check-runs", run]) => self.update_check_run(id(run)?),
            ("GET", ["check-runs", run, "annotations"]) => self.list_annotations(id(run)?),
            ("GET", ["actions", "runs"]) => self.list_workflow_runs(),
            ("GET", ["actions", "runs", run, "jobs"]) => self.list_jobs(id(run)?),
            ("GET", ["actions", "jobs", job, "logs"]) => self.job_log(id(job)?),
            ("POST", ["statuses", commit]) => self.create_status(commit),
            ("GET", ["commits", commit, "status"]) => self.combined_status(commit),
            ("GET", ["commits", commit, "check-runs"]) => self.list_check_runs(commit),
            ("GET", ["commits", revision]) => self.get_commit(revision),
            ("GET", ["branches", branch]) => self.get_branch(branch),
            ("GET", ["rules", "branches", branch]) => Ok(self.list_rules(branch)),
            ("POST", ["git", "commits"]) => self.create_commit(),
            ("PATCH", ["git", "refs", name @ ..]) => self.update_ref(&name.join("/")),
            ("GET", ["compare", range]) => self.compare(range),
            ("GET", ["contents", path @ ..]) => self.get_file(&path.join("/")),
            // As for a repository that GitHub has yet to analyse.
            ("GET", ["languages"]) => Ok(Reply::json(200, json!({}))),
            _ => Err(Reply::not_found()),
        }
    }

    fn permission(&self, login: &str) -> Reply {
        let role = self.repo.roles.get(login).map_or("read", String::as_str);
        let permission = match role {
            "maintain" => "write",
            "triage" => "read",
            plain => plain,
        };
        Reply::json(
            200,
            json!({"permission": permission, "role_name": role, "user": shapes::user(login)}),
        )
    }

    fn issue(&self, number: u64) -> Result<&IssueState, Reply> {
        self.repo.issue(number).ok_or_else(Reply::not_found)
    }

    fn pull(&self, number: u64) -> Result<&PullState, Reply> {
        self.token.may_read("pull_requests")?;
        self.issue(number)?.pull.as_ref().ok_or_else(Reply::not_found)
    }

    fn pull_mut(&mut self, number: u64) -> Result<&mut PullState, Reply> {
        self.token.may_write("pull_requests")?;
        self.repo
            .issue_mut(number)
            .and_then(|issue| issue.pull.as_mut())
            .ok_or_else(Reply::not_found)
    }
}

/// A field that must be text, and not blank.
fn text<'a>(object: &'a Value, field: &str) -> Result<&'a str, Reply> {
    let text = object[field].as_str().filter(|text| !text.trim().is_empty());
    text.ok_or_else(|| Reply::invalid(&format!("{field} is missing or blank")))
}

/// The `body` of any kind of comment.
fn body(object: &Value) -> Result<&str, Reply> {
    let body = text(object, "body")?;
    require(body.chars().count() <= 65_536, "Body is too long (maximum is 65536 characters)")?;
    Ok(body)
}
