//! What the critics and the verifier are asked about existing code.

use super::{
    Agents, CriticAnswer, Note, TaskContext, TaskResult, VerifierAnswer, answer, listing,
    packet::PacketBuilder, prompt,
};
use crate::domain::{
    diff::FileDiff,
    evidence::hold::Unrun,
    finding::Finding,
    role::{Critic, Role},
};

const FOR_CRITICS: &str = include_str!("../../skills/atlas/roles/sweep.md");
const FOR_THE_VERIFIER: &str = include_str!("../../skills/atlas/roles/sweep-verifier.md");

#[derive(Debug, Clone, Copy)]
pub struct SweepInput<'a> {
    pub instructions: &'a [Note],
    /// Whole files, or parts of a large one. They fit in [`Agents::batch_bytes`].
    pub files: &'a [&'a FileDiff],
    /// Their callers, and the definitions that they use.
    pub related: &'a str,
    pub unrun: &'a [&'a Unrun],
    /// The findings about them that are open or dismissed.
    pub known: &'a [&'a Finding],
}

impl Agents {
    pub fn sweep(
        &self,
        context: &TaskContext,
        critic: Critic,
        input: &SweepInput,
    ) -> TaskResult<CriticAnswer> {
        let mut builder = self.builder(context, Role::Critic(critic));
        builder.notes("# The repository's instructions", input.instructions);
        builder.whole("# The files", &listing::diff(input.files));
        name_role_after(input.related, &mut builder);
        // The rest of a lens is about what a change states and how it is tested.
        prompt::lens(critic).into_iter().take(1).for_each(|part| builder.say(part));
        builder.say(FOR_CRITICS);
        let unrun = Vec::from_iter(input.unrun.iter().copied().filter_map(listing::stretch));
        builder
            .section("# Lines that no test runs, where a fault would go unseen", &unrun.join("\n"));
        let known = Vec::from_iter(input.known.iter().copied().map(listing::headline));
        builder.section("# Already known; do not repeat", &known.join("\n"));
        self.run_task(context, builder.finish(), answer::critique)
    }

    /// Asks whether the code's documentation or its callers bear out a reproduced finding.
    pub fn verify_existing(
        &self,
        context: &TaskContext,
        finding: &Finding,
        input: &SweepInput,
    ) -> TaskResult<VerifierAnswer> {
        let mut builder = self.builder(context, Role::Verifier);
        builder.notes("# The repository's instructions", input.instructions);
        builder.section("# The finding's file", &listing::diff(input.files));
        name_role_after(input.related, &mut builder);
        builder.section("# The finding", &listing::details(finding));
        builder.say(FOR_THE_VERIFIER);
        self.run_task(context, builder.finish(), answer::judgement)
    }
}

fn name_role_after(related: &str, builder: &mut PacketBuilder) {
    builder.section("# Related definitions and callers", related);
    builder.name_role();
}
