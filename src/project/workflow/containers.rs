//! Reads the servers that a job starts, to start the host's own programs in their place.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{
    expression::{as_text, interpolate},
    steps::{add_variables, known},
};
use crate::{
    domain::recipe::ServiceKind,
    languages::{
        pattern,
        script::{Script, has_any_word, numbers},
    },
    project::services::Service,
};

static STARTS_SERVER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(systemctl|service)\b.*\b(re)?start\b|docker run|^\s*redis-server\b.*(&|daemonize)")
});

#[derive(Default)]
pub(super) struct Containers {
    pub services: Vec<Service>,
    /// Whether the job also has a service that we cannot start.
    pub has_unknown: bool,
    /// The names by which a job that runs in a container reaches the services.
    hosts: Vec<String>,
}

/// Reads the servers of `job`, and adds their ports and the job's variables to the context.
pub(super) fn of_job(job: &Value, context: &mut Value) -> Containers {
    add_variables(context, &job["env"]);
    let mut containers = read(&job["services"], context);
    // The variables that name a service's port could not be read until now.
    add_variables(context, &job["env"]);
    containers.add_those_started_by(&job["steps"], context);
    containers
}

/// Reads the `services` table, and adds their ports to the context.
fn read(services: &Value, context: &mut Value) -> Containers {
    let mut containers = Containers::default();
    for (name, container) in services.as_object().into_iter().flatten() {
        let image = interpolate(&as_text(container.get("image").unwrap_or(container)), context);
        let Some(kind) = kind_of(&image) else {
            containers.has_unknown |= !image.is_empty();
            continue;
        };
        let mut service = Service::described_by(kind, &known(&container["env"], context));
        let inner = service.port;
        let mapping = interpolate(&as_text(&container["ports"][0]), context);
        if let [.., outer, _] = numbers(&mapping)[..] {
            service.port = outer.try_into().unwrap_or(inner);
        }
        context["job"]["services"][name]["ports"][inner.to_string()] = service.port.into();
        if containers.services.iter().all(|known| known.port != service.port) {
            containers.services.push(service);
        }
        containers.hosts.push(name.clone());
    }
    containers
}

/// An action's input, such as `postgresql db` or `username`, under the name that a container has for it.
fn as_variable((input, value): (String, String)) -> Option<(String, String)> {
    let names = [
        ("user username", "USER"),
        ("password", "PASSWORD"),
        ("db database", "DB"),
        ("port", "PORT"),
    ];
    let (_, name) = names.into_iter().find(|(words, _)| has_any_word(&input, words))?;
    let server = if input.contains("redis") { "REDIS" } else { "POSTGRES" };
    Some((format!("{server}_{name}"), value))
}

fn kind_of(image: &str) -> Option<ServiceKind> {
    let name = image.rsplit('/').next()?.split([':', '@']).next()?;
    if has_any_word(name, "postgres postgresql postgis pgvector") {
        Some(ServiceKind::Postgres)
    } else {
        matches!(name, "redis" | "valkey" | "redis-stack" | "redis-stack-server")
            .then_some(ServiceKind::Redis)
    }
}

impl Containers {
    /// Adds the servers that the job's steps start, through an action or a command.
    fn add_those_started_by(&mut self, steps: &Value, context: &Value) {
        for step in steps.as_array().into_iter().flatten() {
            let action = step["uses"].as_str().and_then(|action| action.split('@').next());
            let lines = step["run"].as_str().unwrap_or_default().lines();
            let starting = lines.filter(|line| STARTS_SERVER.is_match(line));
            for text in action.into_iter().chain(starting) {
                let names = [
                    ("postgres postgresql", ServiceKind::Postgres),
                    ("redis valkey", ServiceKind::Redis),
                ];
                let Some((_, kind)) =
                    names.into_iter().find(|(words, _)| has_any_word(text, words))
                else {
                    continue;
                };
                if self.services.iter().all(|known| known.kind != kind) {
                    let inputs = known(&step["with"], context).into_iter().filter_map(as_variable);
                    let variables = known(&context["env"], context).into_iter().chain(inputs);
                    self.services.push(Service::described_by(kind, &variables.collect()));
                }
            }
        }
    }

    /// Points the variables that name a service as their host at the loopback.
    pub fn move_to_loopback(&self, script: &mut Script) {
        for host in &self.hosts {
            let Ok(in_url) = Regex::new(&format!("(@|://){}([:/]|$)", regex::escape(host))) else {
                continue;
            };
            for (name, value) in script.blocks.iter_mut().flat_map(|block| &mut block.variables) {
                let is_host = value == host && (name.contains("HOST") || name.contains("SERVER"));
                // In `postgres://postgres:secret@postgres/`, only the last is the host.
                match in_url
                    .captures_iter(value)
                    .last()
                    .map(|found| (found.get(0), found.extract::<2>().1))
                {
                    Some((Some(whole), [before, after])) => {
                        let (range, moved) = (whole.range(), format!("{before}localhost{after}"));
                        value.replace_range(range, &moved);
                    }
                    _ if is_host => "localhost".clone_into(value),
                    _ => {}
                }
            }
        }
    }
}
