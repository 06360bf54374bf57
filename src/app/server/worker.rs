//! What a process needs in order to work on deliveries, and its way to GitHub.

use std::sync::Arc;

use anyhow::{Context as _, Result};

use super::{disk::Disk, health, service::Service};
use crate::{
    app::AppContext,
    bot::Bot,
    github::{App, Client, Event},
    pipeline::Engine,
};

pub struct Worker {
    pub service: Arc<Service>,
    pub app: App,
    pub engine: Engine,
    pub bot: Bot,
    pub disk: Disk,
}

impl Worker {
    pub fn new(context: &AppContext, app: App) -> Result<Arc<Self>> {
        let engine = context.engine()?;
        health::at_start(&engine);
        Ok(Arc::new(Self {
            service: Service::open(&context.settings.server, engine.store().clone())?,
            app,
            bot: Bot::new(engine.clone(), context.settings.bot.clone()),
            engine,
            disk: Disk::new(context.settings.data_dir()?),
        }))
    }

    /// Runs blocking `work` on the event of the unfinished delivery `id`, as the App's
    /// installation on its repository.
    pub async fn with_event<T: Send + 'static>(
        self: &Arc<Self>,
        id: &str,
        work: impl FnOnce(&Self, Client, Event) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (name, body) = self.service.queue.payload(id).await?.context("the delivery is over")?;
        let event = Event::parse(&name, body.as_bytes())?.context("the event asks for nothing")?;
        let worker = self.clone();
        let as_app = move |_: &_| {
            let app = &worker.app;
            let installation =
                event.installation.map_or_else(|| app.installation_of(&event.repo), Ok)?;
            work(&worker, app.installation(installation, event.repo.clone()), event)
        };
        self.service.blocking(as_app).await
    }
}
