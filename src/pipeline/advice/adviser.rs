//! Counts what happens in a repository, and says what its history suggests.

use std::cell::LazyCell;

use anyhow::Result;
use jiff::Timestamp;

use super::home::Home;
use crate::{
    agent::Note,
    domain::{
        advice::{
            Advice, Cure, History, News, NotApplied, Observation, Occasion, Prescription, Present,
        },
        id::{AdviceId, Sha},
        learn,
        policy::Skills,
    },
    git::{Remote, Repo},
    pipeline::{engine::Engine, order::AtlasOrder},
    skills::{Provenance, Query, TargetCommit},
};

pub struct Adviser<'a> {
    engine: &'a Engine,
    repo: &'a Repo,
    /// The commit whose settings and skills are in force.
    tip: &'a Sha,
    home: Home,
    /// The name under which the dashboard lists the repository's advice, if there is a dashboard.
    listed_as: Option<String>,
}

impl<'a> Adviser<'a> {
    pub fn local(engine: &'a Engine, repo: &'a Repo, tip: &'a Sha) -> Result<Self> {
        let home = Home::File(engine.home_of(repo, None)?.join("advice.json"));
        Ok(Self { engine, repo, tip, home, listed_as: None })
    }

    pub fn remote(
        engine: &'a Engine,
        repo: &'a Repo,
        tip: &'a Sha,
        remote: Remote,
        listed_as: Option<String>,
    ) -> Self {
        Self { engine, repo, tip, home: Home::Remote(remote), listed_as }
    }

    pub fn advice(&self) -> Result<Vec<Advice>> {
        Ok(self.prescriptions()?.into_iter().map(|it| it.advice).collect())
    }

    /// The order that makes the cure of the advice `id` on `base`.
    pub fn order(&self, id: &AdviceId, base: &Sha) -> Result<Result<AtlasOrder, NotApplied>> {
        let found = self.prescriptions()?.into_iter().find(|it| it.advice.id == *id);
        let Some(Prescription { advice, cure }) = found else {
            return Ok(Err(NotApplied::Unknown(id.clone())));
        };
        let request = match cure {
            Cure::Run(request) => *request,
            Cure::Learn(topic) => learn::request(&topic)?,
            Cure::ByHand => return Ok(Err(NotApplied::ByHand(advice.cure))),
        };
        let seen = format!("{}\n{}", advice.title, advice.evidence);
        let background = vec![Note::new("what earlier runs showed", seen)];
        Ok(Ok(AtlasOrder { background, ..AtlasOrder::new(base.clone(), request) }))
    }

    /// Adds `news` to the history, and returns the advice that its summary should mention. If the
    /// history cannot be stored, nothing is mentioned, because the next summary would repeat it.
    pub fn count(&self, news: News, occasion: &Occasion) -> Result<Option<Advice>> {
        let now = Timestamp::now();
        let code_date = match news {
            News::Ran(receipt) | News::Approved(receipt) => {
                self.repo.committed_at(&receipt.base)?
            }
            News::Dismissed(..) | News::Feedback(_) => now,
        };
        let observation =
            Observation::of(news, occasion, code_date, now).scrubbed(|it| self.engine.scrub(it));
        if let News::Approved(_) = news {
            if !observation.cures_something() {
                return Ok(None);
            }
            // An approval starts no run, so nothing has fetched the history yet.
            self.home.read(self.repo)?;
        }
        let (mention, advice) = self.at_present(|present| {
            self.home.update(self.repo, self.tip, |history| {
                history.count(&observation, present);
                let prescriptions = history.prescriptions(present, now);
                let advice = Vec::from_iter(prescriptions.into_iter().map(|it| it.advice));
                let mention = occasion.has_summary.then(|| history.mention(&advice, &occasion.key));
                (mention.flatten().cloned(), (*history != History::default()).then_some(advice))
            })
        })?;
        if let Some(advice) = advice {
            self.list_for_dashboard(&advice);
        }
        Ok(mention)
    }

    fn prescriptions(&self) -> Result<Vec<Prescription>> {
        let history = self.home.read(self.repo)?;
        self.at_present(|present| Ok(history.prescriptions(present, Timestamp::now())))
    }

    fn at_present<T>(&self, work: impl FnOnce(&Present) -> Result<T>) -> Result<T> {
        let (parts, policy) = (&self.engine.parts, &self.engine.policy(self.repo, self.tip)?);
        let library = LazyCell::new(|| {
            let target = TargetCommit { repo: self.repo.clone(), commit: self.tip.clone() };
            parts.catalog.library(Some(&target), &parts.catalog.plugins(Some(&target)))
        });
        let has_skill_for = |text: &str| {
            // A pinned skill is chosen whatever the request is about.
            let overrides = Skills { pin: Vec::new(), ..policy.skills.clone() };
            let query = Query { text: text.to_owned(), paths: Vec::new() };
            let (chosen, _) = library.select(&query, &overrides);
            chosen.iter().any(|(choice, _)| choice.skill.origin != Provenance::BuiltIn)
        };
        work(&Present {
            policy,
            ceiling: (parts.policy)(None)?.limits,
            read: &|path| self.repo.read_text(self.tip, path).ok().flatten(),
            has_skill_for: &has_skill_for,
        })
    }

    fn list_for_dashboard(&self, advice: &[Advice]) {
        if let Some(repository) = &self.listed_as
            && let Err(error) = self.engine.store().note_advice(repository, advice)
        {
            tracing::warn!("{error:#}");
        }
    }
}
