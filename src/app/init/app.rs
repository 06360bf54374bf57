//! `atlasbot init app`: GitHub's manifest flow, through a page served on loopback.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context as _, Result, anyhow};
use axum::{Router, extract::Query, http::StatusCode, response::Html, routing::get};
use clap::{Args, ValueHint};
use serde::Deserialize;
use tokio::{net::TcpListener, sync::mpsc};
use tokio_util::sync::CancellationToken;
use url::Url;

use super::{credentials::Destination, manifest::Manifest};
use crate::{
    app::{
        AppContext, console, server,
        settings::{self, Variables},
    },
    github::Api,
};

/// GitHub wants the whole flow done within an hour.
const BROWSER_TIMEOUT: Duration = Duration::from_hours(1);

#[derive(Debug, Args)]
pub struct Options {
    /// The address at which GitHub will reach the server, such as https://bot.example.com
    #[arg(long, value_parser = webhook_url)]
    url: Url,
    /// The organisation that will own the App [default: your own account]
    #[arg(long)]
    org: Option<String>,
    /// The App's name, which must be unique on GitHub; it can be changed on GitHub's page
    #[arg(long, default_value = "atlasbot")]
    name: String,
    /// Let other accounts install the App; `server.owners` then says who is served
    #[arg(long)]
    public: bool,
    /// The local port for the browser [default: any that is free]
    #[arg(long)]
    port: Option<u16>,
    /// The settings file to write or add to; the key goes beside it [default: as for --config]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Redirect {
    code: String,
    state: String,
}

pub fn create(options: &Options, context: &AppContext) -> Result<()> {
    let github = &context.settings.github;
    let api = Api::new(github, context.runtime.clone())?;
    let file = (options.output.clone().or_else(|| context.settings.file.clone()))
        .or_else(|| settings::usual_file(&Variables::of_process()))
        .context("there is no home folder for the settings; give a file with --output")?;
    let destination = Destination::prepare(&file)?;

    let code = context.runtime.block_on(ask_browser(options, api.web_url(), &context.cancel))?;
    let app = api.convert_manifest(&code)?;
    let file = destination.save(&app, &github.api_url)?;

    console::say(&format!("Saved App {} in {}, with its key beside it.", app.id, file.display()))?;
    if app.webhook_secret.is_none() {
        console::note(
            "GitHub made no webhook secret; set one on the App's page and in github.webhook_secret",
        );
    }
    if let Some(page) = &app.html_url {
        console::say(&format!("Install it on your repositories: {page}/installations/new"))?;
    }
    let config = options
        .output
        .as_ref()
        .map(|_| format!(" --config {}", file.display()))
        .unwrap_or_default();
    console::say(&format!("Then run `atlasbot doctor{config}` and `atlasbot serve{config}`."))
}

/// Sends the operator's browser to GitHub, and returns the code that it comes back with.
async fn ask_browser(options: &Options, web: Url, cancel: &CancellationToken) -> Result<String> {
    let listener = (TcpListener::bind(("127.0.0.1", options.port.unwrap_or(0))).await)
        .context("cannot listen for the browser; give a free port with --port")?;
    let address = listener.local_addr()?;
    // Anyone who knew this value could hand us an App of their own. The first page contains it, so
    // that page's path is the secret too.
    let state = unguessable()?;
    let manifest = Manifest {
        name: &options.name,
        webhook: &options.url,
        redirect: &format!("http://{address}/created"),
        public: options.public,
    };
    let page = Html(manifest.page(&registration(web, options.org.as_deref(), &state)));
    console::say(&format!("Open http://{address}/{state} in a browser."))?;
    console::note(&format!(
        "from another machine, first run `ssh -L {0}:{address} THIS_HOST`",
        address.port()
    ));

    let (sender, mut codes) = mpsc::channel(1);
    let routes = Router::new().route(&format!("/{state}"), get(async move || page)).route(
        "/created",
        get(async move |Query(redirect): Query<Redirect>| {
            if redirect.state != state {
                return (
                    StatusCode::FORBIDDEN,
                    "This is not the registration that was started here.\n",
                );
            }
            sender.try_send(redirect.code).ok();
            (StatusCode::OK, "GitHub has created the App. Go back to the terminal.\n")
        }),
    );
    let done = cancel.child_token();
    let serving = tokio::spawn(server::listener::serve(listener, routes, done.clone()));
    let code = tokio::time::timeout(BROWSER_TIMEOUT, codes.recv()).await;
    done.cancel();
    serving.await?;
    code.ok().flatten().context("the browser did not come back from GitHub; run this again")
}

fn registration(mut web: Url, organisation: Option<&str>, state: &str) -> Url {
    if let Ok(mut path) = web.path_segments_mut() {
        path.pop_if_empty();
        path.extend(organisation.into_iter().flat_map(|name| ["organizations", name]));
        path.extend(["settings", "apps", "new"]);
    }
    web.query_pairs_mut().append_pair("state", state);
    web
}

fn unguessable() -> Result<String> {
    let mut bytes = [0; 16];
    aws_lc_rs::rand::fill(&mut bytes)
        .map_err(|_| anyhow!("cannot get random numbers from the system"))?;
    Ok(hex::encode(bytes))
}

/// Takes the server's address with or without `/webhook`.
fn webhook_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or("write it as https://HOST")?;
    let base = url.path().trim_end_matches('/').trim_end_matches("/webhook");
    url.set_path(&format!("{base}/webhook"));
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_webhooks_path_is_added_once() {
        for given in [
            "https://example.com/bot",
            "https://example.com/bot/",
            "https://example.com/bot/webhook",
        ] {
            assert_eq!(webhook_url(given).unwrap().as_str(), "https://example.com/bot/webhook");
        }
        assert!(webhook_url("example.com:8080").is_err());
    }
}
