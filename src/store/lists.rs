//! The dashboard's lists of runs and deliveries.
//!
//! A page begins after a row, and not at an offset, and each filter has an index in the list's
//! order. So a page costs the same however long the history is.

use anyhow::Result;
use jiff::Timestamp;
use sqlx::{AssertSqlSafe, SqlSafeStr};

use super::{
    Store,
    history::{usage, verdict},
    sql::{Parameter, Row, Statement, time},
};
use crate::domain::{
    delivery::{Listed, State, Subject, Work},
    history::{DeliverySummary, Filter, Page, RunSummary},
    id::RunId,
    proposal::LIFETIME,
    run_state::RunState,
};

const RUNS: &str = r#"SELECT id, repository, number, url, title, started_at, kind, state, error, verdict, proposal,
    (SELECT MAX(created_at) FROM proposals WHERE run = runs.id) AS offered_at,
    (SELECT MAX(at) FROM ledger WHERE run = runs.id) AS active_at,
    (SELECT CAST(COALESCE(SUM(tokens), 0) AS BIGINT) FROM ledger WHERE run = runs.id) AS tokens,
    (SELECT CAST(COALESCE(SUM(microdollars), 0) AS BIGINT) FROM ledger WHERE run = runs.id) AS microdollars,
    (SELECT COUNT(*) FROM ledger WHERE run = runs.id AND entry LIKE '%"unknown_calls":%') AS unknown_calls
    FROM runs"#;
const NEWEST_RUN: &str = "started_at DESC, id DESC";

const DELIVERIES: &str =
    "SELECT id, event, repository, number, work, state, attempts, received_at, note,
    (SELECT string_agg(run, ' ') FROM delivery_runs WHERE delivery = deliveries.id) AS runs
    FROM deliveries";

impl Store {
    pub fn runs(&self, filter: &Filter, limit: usize) -> Result<Page<RunSummary>> {
        let (repository, number) = filter.subject();
        let query = match filter.state.as_str() {
            Filter::WAITING => Query::new(RUNS)
                .and("state IN (?, ?, ?, ?)", RunState::WAITING.map(RunState::as_str)),
            state => Query::new(RUNS).and_given("state = ?", state),
        };
        let query = query
            .and_given("LOWER(repository) = ?", &repository)
            .and("number = ?", number)
            .and_given("verdict = ?", &filter.verdict.replace("verified", "clean"))
            .and_given("kind = ?", &filter.kind)
            .and_given(
                "(started_at, id) < (SELECT started_at, id FROM runs WHERE id = ?)",
                &filter.before,
            );
        self.page(query, NEWEST_RUN, limit, RunRow::summary)
    }

    /// The newest runs whose id, or whose proposal's id, starts with the hexadecimal `digits`.
    pub fn runs_named(&self, digits: &str, limit: usize) -> Result<Vec<RunSummary>> {
        let [first, last] = [digits.to_owned(), format!("{digits}g")];
        let query = Query::new(RUNS).and(
            "(id >= ? AND id < ? OR proposal >= ? AND proposal < ?)",
            [&first, &last, &first, &last].map(String::as_str),
        );
        Ok(self.page(query, NEWEST_RUN, limit, RunRow::summary)?.rows)
    }

    pub fn deliveries(&self, filter: &Filter, limit: usize) -> Result<Page<DeliverySummary>> {
        let (repository, number) = filter.subject();
        let query = Query::new(DELIVERIES)
            .and_given("repository = ?", &repository)
            .and("number = ?", number)
            .and_given("state = ?", &filter.state)
            .and_given("seq < (SELECT seq FROM deliveries WHERE id = ?)", &filter.before);
        self.page(query, "seq DESC", limit, DeliveryRow::summary)
    }

    pub fn deliveries_of(&self, run: &RunId, limit: usize) -> Result<Vec<DeliverySummary>> {
        let query = Query::new(DELIVERIES)
            .and_given("id IN (SELECT delivery FROM delivery_runs WHERE run = ?)", run.as_ref());
        Ok(self.page(query, "seq DESC", limit, DeliveryRow::summary)?.rows)
    }

    fn page<R: Row, T>(
        &self,
        query: Query,
        order: &'static str,
        limit: usize,
        read: fn(R) -> Result<T>,
    ) -> Result<Page<T>> {
        let text = format!("{} ORDER BY {order} LIMIT {}", query.text, limit + 1);
        let text = AssertSqlSafe(text).into_sql_str();
        let rows = self.read(Statement { text, parameters: query.parameters })?;
        let has_older = rows.len() > limit;
        Ok(Page { rows: rows.into_iter().take(limit).map(read).collect::<Result<_>>()?, has_older })
    }
}

/// A query that holds only the conditions that apply, so that the database can pick their index.
/// Nothing enters its text but literals of ours.
struct Query {
    text: String,
    parameters: Vec<Parameter>,
}

impl Query {
    fn new(select: &'static str) -> Self {
        Self { text: format!("{select} WHERE TRUE"), parameters: Vec::new() }
    }

    /// Adds `condition` with a value for each `?`, unless there are no values.
    fn and(
        mut self,
        condition: &'static str,
        values: impl IntoIterator<Item = impl Into<Parameter>>,
    ) -> Self {
        let mut numbered = condition.to_owned();
        for value in values {
            self.parameters.push(value.into());
            numbered = numbered.replacen('?', &format!("${}", self.parameters.len()), 1);
        }
        if numbered != condition {
            self.text = format!("{} AND {numbered}", self.text);
        }
        self
    }

    fn and_given(self, condition: &'static str, value: &str) -> Self {
        self.and(condition, (!value.is_empty()).then_some(value))
    }
}

#[derive(sqlx::FromRow)]
struct RunRow {
    id: String,
    repository: Option<String>,
    number: Option<i64>,
    url: Option<String>,
    title: Option<String>,
    started_at: i64,
    kind: Option<String>,
    state: String,
    error: Option<String>,
    verdict: Option<String>,
    proposal: Option<String>,
    /// When its proposal began to wait on GitHub, if it waits there now.
    offered_at: Option<i64>,
    active_at: Option<i64>,
    tokens: i64,
    microdollars: i64,
    unknown_calls: i64,
}

impl RunRow {
    /// The stored state, unless time or a revision has changed it without an event of the run's own.
    fn state(&self) -> RunState {
        let stored = RunState::named(&self.state).unwrap_or(RunState::Finished);
        let since = time(self.offered_at.or(self.active_at).unwrap_or(self.started_at));
        let is_set_aside = self.repository.is_some() && self.offered_at.is_none();
        match stored {
            _ if stored.is_waiting() && Timestamp::now().duration_since(since) > LIFETIME => {
                RunState::Expired
            }
            RunState::Proposed | RunState::Stale if is_set_aside => RunState::BeingRevised,
            _ => stored,
        }
    }

    fn summary(self) -> Result<RunSummary> {
        let state = self.state();
        let subject = self.repository.zip(self.number);
        Ok(RunSummary {
            id: self.id.parse()?,
            subject: subject
                .map(|(repository, number)| Subject { repository, number: number.unsigned_abs() }),
            url: self.url,
            title: self.title.filter(|title| !title.is_empty()),
            started: time(self.started_at),
            kind: self.kind,
            state,
            error: self.error,
            verdict: self.verdict.as_deref().and_then(verdict),
            proposal: self.proposal.and_then(|id| id.parse().ok()),
            usage: usage(self.tokens, self.microdollars),
            unknown_calls: self.unknown_calls.unsigned_abs(),
        })
    }
}

#[derive(sqlx::FromRow)]
struct DeliveryRow {
    id: String,
    event: String,
    repository: String,
    number: i64,
    work: String,
    state: String,
    attempts: i64,
    received_at: i64,
    note: Option<String>,
    runs: Option<String>,
}

impl DeliveryRow {
    fn summary(self) -> Result<DeliverySummary> {
        let runs = self.runs.iter().flat_map(|runs| runs.split(' ')).map(str::parse);
        let mut runs: Vec<RunId> = runs.collect::<Result<_, _>>()?;
        runs.sort();
        let delivery = Listed {
            id: self.id,
            event: self.event,
            subject: Subject { repository: self.repository, number: self.number.unsigned_abs() },
            work: Work::try_from(self.work)?,
            state: State::try_from(self.state)?,
            attempts: self.attempts.try_into()?,
            received: time(self.received_at),
            note: self.note,
        };
        Ok(DeliverySummary { delivery, runs })
    }
}
