//! The self-hosted service: a webhook endpoint in front of a durable queue, and its workers.
//!
//! `webhook` and `triage` put deliveries in the queue, and `lanes` takes them out. `attempt` gives
//! one to the bot, while `stop` and `supersession` watch for a reason to end it early.

mod attempt;
mod body;
mod catch_up;
mod dashboard;
mod disk;
mod health;
mod lanes;
mod limits;
pub(super) mod listener;
mod metrics;
mod operate;
mod retry;
mod service;
mod settings;
mod status;
mod stop;
mod supersession;
mod tidy;
mod triage;
mod webhook;
mod worker;

use std::sync::Arc;

use anyhow::{Context as _, Result};
use axum::Router;
use clap::Args;
use tokio::net::TcpListener;

use self::{dashboard::Dashboard, service::Service, triage::Triage, worker::Worker};
pub use self::{
    operate::{QueueArgs, queue},
    settings::Settings,
};
use super::{AppContext, Exit};
use crate::{github::App, store::queue::Intake};

#[derive(Debug, Args)]
pub struct ServeArgs {
    /// The address to listen on; port 0 picks a free one [default: `server.listen`]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Only store deliveries, and leave them to `atlasbot worker`
    #[arg(long)]
    no_workers: bool,
    /// Ask the server that is running at that address whether it is ready, and exit
    #[arg(long, conflicts_with = "no_workers")]
    check: bool,
}

#[derive(Debug, Args)]
pub struct WorkerArgs {
    /// Serve /healthz, /readyz and /metrics at this address
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
}

pub(super) fn serve(args: &ServeArgs, context: &AppContext) -> Result<Exit> {
    let settings = &context.settings;
    let address = args.listen.as_ref().unwrap_or(&settings.server.listen);
    if args.check {
        return context.runtime.block_on(operate::check(address));
    }
    let secret = settings.github.require_webhook_secret()?;
    // A machine that faces the internet and runs no workers need not hold the App's key.
    let has_app = !args.no_workers || settings.github.app_id.is_some();
    let app = has_app.then(|| App::new(&settings.github, context.runtime.clone())).transpose()?;
    let (service, worker) = match &app {
        Some(app) if !args.no_workers => {
            let worker = Worker::new(context, app.clone())?;
            (worker.service.clone(), Some(worker))
        }
        _ => (Service::open(&settings.server, context.store()?)?, None),
    };

    context.runtime.block_on(async {
        let triage = Triage::start(settings.bot.clone(), app);
        let intake = Intake::start(service.queue.clone());
        let routes = webhook::routes(secret, triage, intake, service.metrics.clone())
            .merge(status::routes(service.clone()))
            .merge(dashboard::routes(Dashboard {
                service,
                has_own_workers: worker.is_some(),
                github: settings.github.web_url().into(),
                bot_name: settings.bot.names(None).primary().to_owned(),
            })?);
        run(context, Some((address, routes)), worker).await
    })
}

pub(super) fn worker(args: &WorkerArgs, context: &AppContext) -> Result<Exit> {
    let app = App::new(&context.settings.github, context.runtime.clone())?;
    let worker = Worker::new(context, app)?;
    let endpoint =
        args.listen.as_ref().map(|address| (address, status::routes(worker.service.clone())));
    context.runtime.block_on(run(context, endpoint, Some(worker)))
}

/// Runs the endpoint and the worker until a signal has drained both.
async fn run(
    context: &AppContext,
    endpoint: Option<(&String, Router)>,
    worker: Option<Arc<Worker>>,
) -> Result<Exit> {
    let stop = &context.cancel;
    let mut serving = None;
    // The address is bound first, since the worker begins by asking GitHub to send what was missed.
    if let Some((address, routes)) = endpoint {
        let listener = TcpListener::bind(address).await.with_context(|| {
            format!("cannot listen on {address}; give a free HOST:PORT with --listen")
        })?;
        tracing::info!("listening on http://{}", listener.local_addr()?);
        serving = Some(tokio::spawn(listener::serve(listener, routes, stop.clone())));
    }
    if let Some(worker) = worker {
        lanes::run(worker, stop).await;
    }
    if let Some(serving) = serving {
        serving.await?;
    }
    tracing::info!("stopped");
    Ok(Exit::Success)
}
