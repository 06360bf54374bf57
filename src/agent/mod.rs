//! Asks a model, or an outside agent, to play a role, and reads what it answers.
//!
//! A role's typed input becomes a packet of text, a back end answers the packet, and its reply is
//! parsed into a typed answer. Nothing here decides what an answer means for the verdict.

mod answer;
mod backends;
mod budget;
mod builtin;
mod checks;
mod context;
mod fault;
mod fence;
mod goal;
mod input;
mod late_checks;
mod listing;
mod lsp;
mod outside;
mod packet;
mod pipes;
mod prompt;
mod run_both;
mod settings;
mod sweep;

use std::collections::BTreeSet;

use anyhow::Result;
use tokio::runtime::Handle;

pub use self::{
    answer::{CoderAnswer, CriticAnswer, Digest, RawFinding, VerifierAnswer},
    budget::Budget,
    checks::Checks,
    context::{TaskContext, TaskResult},
    fault::Fault,
    fence::Fence,
    input::{CoderInput, CriticInput, Intent, PlanningInput, Question, RepairInput, VerifierInput},
    listing::listed_bytes,
    lsp::RunningServers,
    outside::Mask,
    packet::Note,
    settings::{ModelSettings, Settings},
    sweep::SweepInput,
};
use self::{
    backends::{Backend, Backends, NoBackends},
    context::TaskUsage,
    packet::{Packet, PacketBuilder},
    run_both::RunLimits,
};
use crate::domain::{
    role::{Critic, Role},
    weave::plan::Node,
};

/// Code takes about three bytes a token.
const BYTES_PER_TOKEN: u64 = 3;

/// The largest batch in bytes, however large the context is. Models read a longer diff less
/// closely.
const LONGEST_BATCH: u64 = 200_000;

/// What the operator's settings make possible.
pub enum Availability {
    Ready(Agents),
    /// No model and no command is set. This does not count as missing evidence.
    Off,
    /// A model is named but has no key. The sentence says what to set.
    NoKey(String),
}

/// Runs the tasks of every role, for any number of runs at once. Each call blocks until its task
/// ends.
#[derive(Clone)]
pub struct Agents {
    backends: Backends,
    name: String,
    context_tokens: u64,
    run_limits: RunLimits,
    on_forks: OnForks,
}

#[derive(Clone)]
enum OnForks {
    Same,
    StandIn(Box<Agents>),
    Off,
}

impl Agents {
    /// Builds the agents without making a request. It fails only on settings that cannot work.
    pub fn from_settings(
        model: &ModelSettings,
        settings: &Settings,
        runtime: Handle,
    ) -> Result<Availability> {
        model.validate()?;
        let mut agents = match Backends::new(model, settings, &runtime)? {
            Ok(backends) => Self::of(backends, model, settings),
            Err(NoBackends::Off) => return Ok(Availability::Off),
            Err(NoBackends::NoKey(reason)) => return Ok(Availability::NoKey(reason)),
        };
        if agents.needs_sandbox() && !settings.forks {
            let stand_in = agents
                .backends
                .built_in_alone()
                .map(|backends| Box::new(Self::of(backends, model, settings)));
            agents.on_forks = stand_in.map_or(OnForks::Off, OnForks::StandIn);
        }
        Ok(Availability::Ready(agents))
    }

    fn of(backends: Backends, model: &ModelSettings, settings: &Settings) -> Self {
        let names: BTreeSet<_> = backends.all().map(|backend| backend.name()).collect();
        let name = Vec::from_iter(names).join(", ");
        let (context_tokens, run_limits) = (model.context_tokens, RunLimits::of(settings));
        Self { backends, name, context_tokens, run_limits, on_forks: OnForks::Same }
    }

    /// The names of the model and of the outside agents.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The agents that may see a fork's code. If outside agents may not, the built-in agent
    /// replaces them.
    pub fn for_forks(&self) -> Option<&Self> {
        match &self.on_forks {
            OnForks::Same => Some(self),
            OnForks::StandIn(agents) => Some(agents),
            OnForks::Off => None,
        }
    }

    /// Whether some role cannot run at all without [`TaskContext::sandbox`].
    pub fn needs_sandbox(&self) -> bool {
        self.backends.all().any(|backend| backend.is_outside())
    }

    /// Whether the operator's limits leave room for `run_both`.
    pub fn may_run_both_sides(&self) -> bool {
        self.run_limits.allow_a_call()
    }

    /// The most that the [`listed_bytes`] of one batch of files may add up to. It leaves the
    /// larger part of the context to the rest of the packet, to tools and to the answer.
    pub fn batch_bytes(&self) -> usize {
        let context_bytes = self.context_tokens.saturating_mul(BYTES_PER_TOKEN);
        (context_bytes / 5 * 2).min(LONGEST_BATCH) as usize
    }

    /// Shows, with two tiny requests, that the model's address, key and name work, and says whether
    /// it calls tools. An outside agent is not run.
    pub fn calls_tools(&self) -> Result<bool, Fault> {
        let built_in = self.backends.all().find_map(|backend| match &**backend {
            Backend::BuiltIn(agent) => Some(agent),
            Backend::Outside(_) => None,
        });
        built_in.map_or(Ok(true), |agent| agent.calls_tools())
    }

    pub fn scout(&self, context: &TaskContext, input: &PlanningInput) -> TaskResult<Digest> {
        let packet = input.packet(self.builder(context, Role::Scout));
        self.run_task(context, packet, answer::digest)
    }

    pub fn plan(&self, context: &TaskContext, input: &PlanningInput) -> TaskResult<Vec<Node>> {
        let packet = input.packet(self.builder(context, Role::Planner));
        self.run_task(context, packet, answer::plan)
    }

    /// Runs the coder. Its edits stay in the worktree, even after a fault.
    pub fn code(&self, context: &TaskContext, input: &CoderInput) -> TaskResult<CoderAnswer> {
        let packet = input.packet(self.builder(context, Role::Coder));
        self.run_task(context, packet, |text| Ok(answer::work(text)))
    }

    pub fn criticise(
        &self,
        context: &TaskContext,
        critic: Critic,
        input: &CriticInput,
    ) -> TaskResult<CriticAnswer> {
        let packet = input.packet(critic, None, self.builder(context, Role::Critic(critic)));
        self.run_task(context, packet, answer::critique)
    }

    /// Runs a plugin's critic, whose `instructions` replace a lens of the rubric.
    pub fn criticise_as(
        &self,
        context: &TaskContext,
        name: &str,
        instructions: &str,
        input: &CriticInput,
    ) -> TaskResult<CriticAnswer> {
        let builder = self.builder(context, Role::Critic(Critic::Plugin));
        let packet = input.packet(Critic::Plugin, Some(Note::new(name, instructions)), builder);
        self.run_task(context, packet, answer::critique)
    }

    /// Has `critic` report one of its findings again, with a reproducer that loads.
    pub fn repair_reproducer(
        &self,
        context: &TaskContext,
        critic: Critic,
        input: &RepairInput,
    ) -> TaskResult<Vec<RawFinding>> {
        let packet = input.packet(self.builder(context, Role::Critic(critic)));
        self.run_task(context, packet, answer::findings)
    }

    pub fn verify(
        &self,
        context: &TaskContext,
        input: &VerifierInput,
    ) -> TaskResult<VerifierAnswer> {
        let packet = input.packet(self.builder(context, Role::Verifier));
        self.run_task(context, packet, answer::judgement)
    }

    /// Answers a question, or explains a finding, in Markdown.
    pub fn explain(&self, context: &TaskContext, input: &Question) -> TaskResult<String> {
        let packet = input.packet(self.builder(context, Role::Explainer));
        self.run_task(context, packet, answer::prose)
    }

    fn builder<'a>(&self, context: &TaskContext<'a>, role: Role) -> PacketBuilder<'a> {
        PacketBuilder::new(role, context, self.batch_bytes() / 5)
    }

    /// Runs one task. If the answer cannot be used, the agent gets one chance to repair it.
    fn run_task<T>(
        &self,
        context: &TaskContext,
        packet: Packet,
        read: fn(&str) -> Result<T, Fault>,
    ) -> TaskResult<T> {
        let mut session = self.backends.for_role(packet.role).session(context, packet);
        let mut usage = TaskUsage::default();
        let mut attempt = |objection: Option<&str>| {
            let text = session.answer(objection, &mut usage)?;
            read(answer::without_thinking(&context.fence.strip(&text)))
        };
        let result = match attempt(None) {
            Err(Fault::Unusable(reason)) => attempt(Some(&prompt::repair(context.fence, &reason))),
            result => result,
        };
        TaskResult { result, spend: usage.spend, tools: usage.tools }
    }
}
