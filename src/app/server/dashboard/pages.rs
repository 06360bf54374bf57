//! Finds the page that an address names, and reads what that page shows.
//!
//! Nothing redirects. A page is served at whichever spelling of its address was asked for, so
//! neither a proxy's prefix nor a script's token can get lost on the way.

use std::sync::Arc;

use anyhow::Result;
use axum::{
    Json,
    extract::State,
    http::{StatusCode, Uri, header},
    response::{Html, IntoResponse, Response},
};
use jiff::{SignedDuration, Timestamp};

use crate::{
    app::server::{health, service::Service},
    domain::{
        history::{Filter, RunSummary},
        run_state::RunState,
    },
    render::dashboard::{Overview, RunPage, Site, errors, lists},
};

const ROWS_IN_A_PAGE: usize = 50;
const ROWS_IN_THE_OVERVIEW: usize = 20;
const CHARTED_DAYS: u16 = 30;
/// A repository's advice is shown for this long after its last run.
const ADVICE_LASTS: SignedDuration = SignedDuration::from_hours(90 * 24);

pub struct Dashboard {
    pub service: Arc<Service>,
    /// Whether this process works the queue, as it does before its first heartbeat.
    pub has_own_workers: bool,
    /// GitHub's web site, with a slash at the end.
    pub github: String,
    pub bot_name: String,
}

#[derive(PartialEq)]
enum Wanted {
    Page,
    Receipt,
}

pub async fn show(State(dashboard): State<Arc<Dashboard>>, address: Uri) -> Response {
    let site = dashboard.site(&address);
    dashboard.page(&site, &address).await.unwrap_or_else(|error| {
        let page = errors::unavailable(&site, &format!("{error:#}"));
        (StatusCode::SERVICE_UNAVAILABLE, Html(page)).into_response()
    })
}

/// Answers an address outside the dashboard. The page holds nothing private, so it needs no token.
pub async fn unknown(State(dashboard): State<Arc<Dashboard>>, address: Uri) -> Response {
    (StatusCode::NOT_FOUND, Html(errors::no_page(&dashboard.site(&address)))).into_response()
}

impl Dashboard {
    fn site(&self, address: &Uri) -> Site {
        Site::at(address.path(), &self.github, &self.bot_name, Timestamp::now())
    }

    async fn page(&self, site: &Site, address: &Uri) -> Result<Response> {
        let filter = Filter::from_query(address.query().unwrap_or_default());
        let segments =
            Vec::from_iter(address.path().split('/').filter(|it| !it.is_empty()).skip(1));
        let page = match segments[..] {
            [] => self.overview().await?.render(site),
            ["runs"] => {
                let filter_copy = filter.clone();
                let read = move |it: &Service| it.store.runs(&filter_copy, ROWS_IN_A_PAGE);
                let mut runs = self.service.blocking(read).await?;
                self.mark_orphans(&mut runs.rows).await?;
                lists::runs(site, &filter, &runs)
            }
            ["deliveries"] => {
                let filter_copy = filter.clone();
                let read = move |it: &Service| it.store.deliveries(&filter_copy, ROWS_IN_A_PAGE);
                lists::deliveries(site, &filter, &self.service.blocking(read).await?)
            }
            ["runs", name] => return self.run(site, name, Wanted::Page).await,
            ["runs", name, "receipt.json"] => return self.run(site, name, Wanted::Receipt).await,
            _ => return Ok((StatusCode::NOT_FOUND, Html(errors::no_page(site))).into_response()),
        };
        Ok(Html(page).into_response())
    }

    async fn overview(&self) -> Result<Overview> {
        let today = self.service.blocking(Service::spent_today).await?;
        let vitals = health::vitals(&self.service, self.has_worker().await?, today).await?;
        let overview = self.service.blocking(move |Service { store, settings, .. }| {
            let days = CHARTED_DAYS.min(settings.keep_days.get());
            let since = Timestamp::now() - SignedDuration::from_hours(24 * i64::from(days));
            let mut waiting = store.runs(&Filter::of_state(Filter::WAITING), ROWS_IN_A_PAGE)?;
            waiting.rows.retain(|run| run.state.is_waiting());
            Ok(Overview {
                vitals,
                today,
                waiting,
                advice: store.advice_since(Timestamp::now() - ADVICE_LASTS)?,
                runs: store.runs(&Filter::default(), ROWS_IN_THE_OVERVIEW)?,
                deliveries: store.deliveries(&Filter::default(), ROWS_IN_THE_OVERVIEW / 2)?,
                activity: store.activity_since(since)?,
                days,
            })
        });
        let mut overview = overview.await?;
        self.mark_orphans(&mut overview.runs.rows).await?;
        Ok(overview)
    }

    /// Answers for the run that `name` means, which may be the start of its id or of its proposal's.
    async fn run(&self, site: &Site, name: &str, wanted: Wanted) -> Result<Response> {
        if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            return Ok((StatusCode::BAD_REQUEST, Html(errors::no_page(site))).into_response());
        }
        let digits = name.to_ascii_lowercase();
        let read = move |it: &Service| it.store.runs_named(&digits, ROWS_IN_THE_OVERVIEW);
        let mut found = self.service.blocking(read).await?;
        self.mark_orphans(&mut found).await?;
        let [run] = &found[..] else {
            let page = errors::no_run(site, &found, self.service.settings.keep_days.get());
            return Ok((StatusCode::NOT_FOUND, Html(page)).into_response());
        };
        let id = run.id.clone();
        let receipt = self.service.blocking(move |it| it.store.receipt(&id)).await?;
        if wanted == Wanted::Page {
            let run = run.clone();
            let page = self.service.blocking(move |Service { store, .. }| {
                let (ledger, comment) = (store.entries(&run.id)?, store.comment(&run.id)?);
                let deliveries = store.deliveries_of(&run.id, ROWS_IN_A_PAGE)?;
                Ok(RunPage { run, comment, receipt, ledger, deliveries })
            });
            return Ok(Html(page.await?.render(site)).into_response());
        }
        let download = format!(r#"attachment; filename="receipt-{}.json""#, run.id);
        Ok(match receipt {
            Some(it) => ([(header::CONTENT_DISPOSITION, download)], Json(it)).into_response(),
            None => (StatusCode::NOT_FOUND, Html(errors::no_receipt(site, run))).into_response(),
        })
    }

    async fn has_worker(&self) -> Result<bool> {
        Ok(self.has_own_workers || self.service.queue.has_worker().await?)
    }

    /// A worker that dies records nothing, so its runs are marked only once another one starts.
    async fn mark_orphans(&self, runs: &mut [RunSummary]) -> Result<()> {
        if !self.has_worker().await? {
            let going = runs.iter_mut().filter(|run| run.state == RunState::Running);
            going
                .filter(|run| run.subject.is_some())
                .for_each(|run| run.state = RunState::Interrupted);
        }
        Ok(())
    }
}
