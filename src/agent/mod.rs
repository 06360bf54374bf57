//! Asks a model, or an outside agent, to play a role, and reads what it answers.
//!
//! A typed brief becomes a packet, a back end turns the packet into text, and the text is read
//! into a typed answer. Nothing here decides what an answer means for the verdict.

mod answer;
mod brief;
mod budget;
mod builtin;
mod command;
mod dispatch;
mod fence;
mod listing;
mod packet;
mod prompt;
mod settings;

use std::sync::Arc;

use anyhow::Result;
use tokio::runtime::Handle;

pub use self::{
    answer::{Digest, Judgement, RawFinding, Work},
    brief::{CoderBrief, CriticBrief, Intent, Note, Question, Survey, VerifierBrief},
    budget::Budget,
    dispatch::{Answered, Dispatch, Fault},
    fence::Fence,
    listing::listed_bytes,
    settings::{ModelSettings, Settings},
};
use self::{
    builtin::BuiltIn,
    command::CommandAgent,
    dispatch::{Session, Tally},
    packet::{Draft, Packet},
    settings::given,
};
use crate::domain::role::{Critic, Role};
use crate::domain::weave::plan::Node;

/// Code takes about three bytes a token.
const BYTES_PER_TOKEN: u64 = 3;

/// Whatever the context, a longer diff is read less closely.
const LONGEST_BATCH: u64 = 200_000;

/// What the operator's settings make possible.
pub enum Availability {
    Ready(Agents),
    /// No model and no command is set, which is no gap.
    Off,
    /// A model is named but has no key. The sentence says what to set.
    NoKey(String),
}

/// Plays every role, for any number of runs at once. Each call blocks until the role is done.
#[derive(Clone)]
pub struct Agents {
    backend: Arc<Backend>,
    context_tokens: u64,
}

enum Backend {
    BuiltIn(Box<BuiltIn>),
    Command(CommandAgent),
}

impl Agents {
    /// Fails only on settings that cannot work. No request is made.
    pub fn from_settings(
        model: &ModelSettings,
        settings: &Settings,
        runtime: Handle,
    ) -> Result<Availability> {
        model.validate()?;
        let backend = if let Some(command) = given(&settings.command) {
            Backend::Command(CommandAgent::new(command, settings)?)
        } else if model.key().is_some() || given(&model.base_url).is_some() {
            Backend::BuiltIn(Box::new(BuiltIn::new(model, settings, runtime)?))
        } else if model.provider.is_some() || given(&model.name).is_some() {
            return Ok(Availability::NoKey(format!(
                "the model {} has no key; set ATLASBOT_MODEL__API_KEY or {}",
                model.name_for(Default::default()),
                model.provider().key_variable(),
            )));
        } else {
            return Ok(Availability::Off);
        };
        Ok(Availability::Ready(Self {
            backend: Arc::new(backend),
            context_tokens: model.context_tokens,
        }))
    }

    /// The model's name, or "command agent". The command itself may hold a secret.
    pub fn name(&self) -> &str {
        match &*self.backend {
            Backend::BuiltIn(agent) => agent.model_name(),
            Backend::Command(_) => "command agent",
        }
    }

    /// Whether a fork's code may be shown to this agent. Ask before dispatching on one.
    pub fn serves_forks(&self) -> bool {
        match &*self.backend {
            Backend::BuiltIn(_) => true,
            Backend::Command(agent) => agent.serves_forks(),
        }
    }

    /// Whether even the read-only roles need [`Dispatch::sandbox`].
    pub fn needs_sandbox(&self) -> bool {
        matches!(*self.backend, Backend::Command(_))
    }

    /// The most that the [`listed_bytes`] of one batch of files may add up to. It leaves the
    /// larger part of the context to the rest of the packet, to tools and to the answer.
    pub fn batch_bytes(&self) -> usize {
        let context_bytes = self.context_tokens.saturating_mul(BYTES_PER_TOKEN);
        (context_bytes / 5 * 2).min(LONGEST_BATCH) as usize
    }

    /// Shows, with one tiny request, that the model's address, key and name work. A command agent
    /// is not run.
    pub fn ping(&self) -> Result<(), Fault> {
        match &*self.backend {
            Backend::BuiltIn(agent) => agent.ping(),
            Backend::Command(_) => Ok(()),
        }
    }

    pub fn scout(&self, dispatch: &Dispatch, brief: &Survey) -> Answered<Digest> {
        let packet = brief.packet(self.draft(dispatch, Role::Scout));
        self.consult(dispatch, packet, answer::digest)
    }

    pub fn plan(&self, dispatch: &Dispatch, brief: &Survey) -> Answered<Vec<Node>> {
        let packet = brief.packet(self.draft(dispatch, Role::Planner));
        self.consult(dispatch, packet, answer::plan)
    }

    /// The coder's edits are in the worktree afterwards, also after a fault.
    pub fn code(&self, dispatch: &Dispatch, brief: &CoderBrief) -> Answered<Work> {
        let packet = brief.packet(self.draft(dispatch, Role::Coder));
        self.consult(dispatch, packet, |text| Ok(answer::work(text)))
    }

    pub fn criticise(
        &self,
        dispatch: &Dispatch,
        critic: Critic,
        brief: &CriticBrief,
    ) -> Answered<Vec<RawFinding>> {
        let packet = brief.packet(critic, self.draft(dispatch, Role::Critic(critic)));
        self.consult(dispatch, packet, answer::findings)
    }

    pub fn verify(&self, dispatch: &Dispatch, brief: &VerifierBrief) -> Answered<Judgement> {
        let packet = brief.packet(self.draft(dispatch, Role::Verifier));
        self.consult(dispatch, packet, answer::judgement)
    }

    /// Answers a question, or explains a finding, in Markdown.
    pub fn explain(&self, dispatch: &Dispatch, brief: &Question) -> Answered<String> {
        let packet = brief.packet(self.draft(dispatch, Role::Explainer));
        self.consult(dispatch, packet, answer::prose)
    }

    fn draft<'a>(&self, dispatch: &Dispatch<'a>, role: Role) -> Draft<'a> {
        Draft::new(role, dispatch, self.batch_bytes() / 5)
    }

    /// One task from start to end, with one chance to repair an answer that cannot be used.
    fn consult<T>(
        &self,
        dispatch: &Dispatch,
        packet: Packet,
        read: fn(&str) -> Result<T, Fault>,
    ) -> Answered<T> {
        let mut session: Box<dyn Session> = match &*self.backend {
            Backend::BuiltIn(agent) => Box::new(agent.session(dispatch, packet)),
            Backend::Command(agent) => Box::new(agent.session(dispatch, packet)),
        };
        let mut tally = Tally::default();
        let mut attempt = |objection: Option<&str>| {
            let text = session.answer(objection, &mut tally)?;
            read(answer::without_thinking(&dispatch.fence.strip(&text)))
        };
        let result = match attempt(None) {
            Err(Fault::Unusable(reason)) => attempt(Some(&prompt::repair(dispatch.fence, &reason))),
            result => result,
        };
        Answered { result, spend: tally.spend, tools: tally.tools }
    }
}
