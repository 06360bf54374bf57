//! The built-in agent: a model, a few tools, and the loop between them.

mod api;
mod probe;
mod tools;
mod transcript;

use serde_json::Value;
use tokio::runtime::Handle;

use self::{
    api::{Model, ToolChoice},
    tools::Toolbox,
    transcript::{Reply, ToolCall, Transcript, Turn},
};
use super::{
    BYTES_PER_TOKEN, Fault, ModelSettings, Settings, TaskContext,
    context::{Session, TaskUsage},
    late_checks::LateChecks,
    packet::Packet,
    prompt,
};
use crate::domain::role::{Role, Tier};

const HAND_OFF_BYTES: usize = 12_000;

const BROKEN_CALLS: &str = "Your tool call was cut off or was not valid JSON, and did not run. \
    Try again in smaller steps.";

pub struct BuiltIn {
    model: Model,
    settings: Settings,
}

impl BuiltIn {
    pub fn new(
        model: &ModelSettings,
        settings: &Settings,
        runtime: Handle,
    ) -> anyhow::Result<Self> {
        Ok(Self { model: Model::new(model, runtime)?, settings: settings.clone() })
    }

    pub fn model_name(&self) -> &str {
        self.model.settings().name_for(Tier::Standard)
    }

    pub fn calls_tools(&self) -> Result<bool, Fault> {
        probe::calls_tools(&self.model)
    }

    pub fn session<'a>(&'a self, context: &'a TaskContext, packet: Packet) -> impl Session + 'a {
        let toolbox =
            Toolbox::new(context, packet.role, &self.settings, self.model.runtime().clone());
        let transcript = Transcript {
            system: packet.system.clone(),
            tools: toolbox.specifications(),
            turns: vec![Turn::opening(&packet, "")],
        };
        let steps = match packet.role {
            Role::Coder => self.settings.coder_steps,
            _ => self.settings.reader_steps,
        };
        let tokens = self.settings.task_tokens.min(context.allowance.unwrap_or(u64::MAX));
        Conversation {
            agent: self,
            context,
            packet,
            toolbox,
            transcript,
            steps,
            tokens,
            measured: 0,
        }
    }
}

struct Conversation<'a> {
    agent: &'a BuiltIn,
    context: &'a TaskContext<'a>,
    packet: Packet,
    toolbox: Toolbox<'a>,
    /// The messages so far. They are only appended to until a hand-off, so that each request begins
    /// with the previous one and can be cached.
    transcript: Transcript,
    steps: u32,
    tokens: u64,
    /// The size of the transcript in tokens, as the provider last counted it.
    measured: u64,
}

impl Session for Conversation<'_> {
    fn answer(&mut self, objection: Option<&str>, usage: &mut TaskUsage) -> Result<String, Fault> {
        if let Some(objection) = objection {
            self.say(objection);
        }
        while self.has_steps_left(usage) {
            if self.is_nearly_full() {
                self.hand_off(usage)?;
            }
            match self.ask(ToolChoice::Auto, usage)? {
                Reply::Calls { message, calls } => self.run(message, calls, usage)?,
                Reply::BrokenCalls => {
                    self.toolbox
                        .count_failure("broken", "tool calls that are cut off or not JSON")?;
                    self.say(BROKEN_CALLS);
                }
                reply => return self.conclude(reply),
            }
        }
        self.say(prompt::CONCLUDE);
        let reply = self.ask(ToolChoice::None, usage)?;
        self.conclude(reply)
    }
}

impl Conversation<'_> {
    fn say(&mut self, text: &str) {
        let turns = &mut self.transcript.turns;
        // A broken reply is not kept, and some chat templates refuse two user turns in a row.
        if matches!(turns.last(), Some(Turn::User { .. })) {
            turns.push(Turn::Assistant("(No usable reply.)".to_owned()));
        }
        turns.push(Turn::user(text));
    }

    fn ask(&mut self, tools: ToolChoice, usage: &mut TaskUsage) -> Result<Reply, Fault> {
        self.context.admit(self.transcript.tokens())?;
        let (reply, spend) = self.agent.model.complete(&self.transcript, tools, self.context)?;
        self.context.charge(spend, usage);
        self.measured = spend.tokens();
        if self.transcript.was_cut(&spend) {
            let window = self.agent.model.settings().context_tokens;
            return Err(Fault::Failed(format!(
                "the endpoint cut the prompt to {} tokens; raise its context window (for Ollama, \
                 set OLLAMA_CONTEXT_LENGTH={window}), or lower model.context_tokens to match it",
                spend.input_tokens
            )));
        }
        Ok(reply)
    }

    fn run(
        &mut self,
        message: Value,
        calls: Vec<ToolCall>,
        usage: &mut TaskUsage,
    ) -> Result<(), Fault> {
        // However many calls one reply makes, their results must leave room for a hand-off.
        let context_tokens = self.agent.model.settings().context_tokens;
        let room = (context_tokens / 5).saturating_mul(BYTES_PER_TOKEN) as usize / calls.len();
        let mut results = Vec::new();
        for call in calls {
            self.context.admit(0)?;
            let result = self.toolbox.run(&call.name, &call.arguments, usage)?;
            let result = self.agent.model.settings().hide_key(&result);
            let result = self.context.fence.wrap(&call.name, &result, room);
            results.push((call, result.as_str().to_owned()));
        }
        // A turn of its own would make some providers drop the model's reasoning.
        if let Some((_, last)) = results.last_mut() {
            last.extend(self.toolbox.late_checks.as_mut().and_then(LateChecks::news));
        }
        self.transcript.turns.push(Turn::Calls { message, results });
        Ok(())
    }

    fn conclude(&mut self, reply: Reply) -> Result<String, Fault> {
        match reply {
            Reply::Text(text) if text.trim().is_empty() => Err(Fault::unusable("it is empty")),
            Reply::Text(text) => {
                self.transcript.turns.push(Turn::Assistant(text.clone()));
                Ok(self.agent.model.settings().hide_key(&text))
            }
            Reply::Unfinished(why) => Err(Fault::unusable(format!("it was cut off ({why})"))),
            Reply::Calls { .. } | Reply::BrokenCalls => Err(Fault::Failed(format!(
                "the model still called tools at the limit of its task: {} steps or {} tokens",
                self.steps, self.tokens
            ))),
        }
    }

    /// Whether the model may call more tools. The last step is reserved for its final answer.
    fn has_steps_left(&self, usage: &TaskUsage) -> bool {
        usage.spend.calls + 1 < u64::from(self.steps) && usage.spend.tokens() < self.tokens
    }

    fn is_nearly_full(&self) -> bool {
        let has_history = self.transcript.turns.len() > 2;
        let size = self.measured.max(self.transcript.tokens());
        has_history && size > self.agent.model.settings().context_tokens / 4 * 3
    }

    /// Frees context by replacing the transcript with the model's own summary of it.
    fn hand_off(&mut self, usage: &mut TaskUsage) -> Result<(), Fault> {
        self.say(prompt::HAND_OFF);
        let note = match self.ask(ToolChoice::None, usage)? {
            Reply::Text(note) => note,
            _ => usage.tools.join("\n"),
        };
        let note = self.context.fence.wrap("hand-off", &note, HAND_OFF_BYTES);
        let addition = format!("\n# Your own note on the work so far\n{}", note.as_str());
        self.transcript.turns = vec![Turn::opening(&self.packet, &addition)];
        // The fresh context has not had the tests' results.
        self.toolbox.late_checks = LateChecks::new(self.context, self.packet.role);
        Ok(())
    }
}
