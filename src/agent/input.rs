//! The input of each role. A role sees only what its input type has a field for.

use super::{
    Checks, Digest, goal, listing,
    packet::{Note, Packet, PacketBuilder},
    prompt,
};
use crate::domain::{
    diff::FileDiff,
    finding::{Dismissal, Finding},
    overview::Overview,
    request::Request,
    role::Critic,
};

/// What a change is meant to do, as frozen when the run began.
#[derive(Debug, Clone, Copy)]
pub struct Intent<'a> {
    /// For a review, this is made from the title by [`Request::describing`].
    pub request: &'a Request,
    /// A pull request's description and the issues that it closes.
    pub background: &'a [Note],
    /// The commit messages of a change that a person wrote.
    pub commits: &'a str,
    /// The findings that the request is about, as in `fix`.
    pub targets: &'a [Finding],
}

/// The input of the scout and of the planner.
#[derive(Debug, Clone, Copy)]
pub struct PlanningInput<'a> {
    pub intent: Intent<'a>,
    /// The repository's instructions, from the target branch.
    pub instructions: &'a [Note],
}

#[derive(Debug, Clone, Copy)]
pub struct CoderInput<'a> {
    pub intent: Intent<'a>,
    pub instructions: &'a [Note],
    /// The commands that must pass.
    pub test_commands: &'a [String],
    pub digest: Option<&'a Digest>,
    /// The findings against the last pass.
    pub findings: &'a [Finding],
    /// What a maintainer said about the last proposal.
    pub feedback: Option<&'a str>,
    /// The run so far, as read from the ledger.
    pub context_graph: Option<&'a str>,
    /// Skills, memory and other advice.
    pub notes: &'a [Note],
}

/// The input of all the critics. Each one is shown only the findings under its own lenses.
#[derive(Debug, Clone, Copy)]
pub struct CriticInput<'a> {
    pub intent: Intent<'a>,
    pub instructions: &'a [Note],
    /// One batch of files, which fits in [`Agents::batch_bytes`](super::Agents::batch_bytes) and is
    /// never cut.
    pub files: &'a [&'a FileDiff],
    /// The paths that the change touches outside this batch.
    pub other_paths: &'a [&'a str],
    /// Definitions and callers of the symbols that changed.
    pub related: &'a str,
    /// What the checks have shown so far.
    pub checks: &'a Checks,
    /// What has been said about the change so far, if the correctness critic is to describe it.
    pub overview: Option<&'a Overview>,
    /// The findings of earlier reviews that are still open.
    pub open: &'a [Finding],
    pub dismissed: &'a [Dismissal],
}

#[derive(Debug, Clone, Copy)]
pub struct VerifierInput<'a> {
    pub intent: Intent<'a>,
    pub finding: &'a Finding,
    /// The change to the finding's file.
    pub file: Option<&'a FileDiff>,
}

/// The input of a critic whose reproducer did not load.
#[derive(Debug, Clone, Copy)]
pub struct RepairInput<'a> {
    pub intent: Intent<'a>,
    pub finding: &'a Finding,
    /// The change to the finding's file.
    pub file: Option<&'a FileDiff>,
    pub error: &'a str,
}

#[derive(Debug, Clone, Copy)]
pub struct Question<'a> {
    pub intent: Intent<'a>,
    pub instructions: &'a [Note],
    /// The change, or as much of it as fits one batch.
    pub files: &'a [&'a FileDiff],
    /// The finding in whose thread the question was asked, or that is to be explained.
    pub finding: Option<&'a Finding>,
    /// Earlier comments of the conversation, oldest first, each labelled with its author.
    pub thread: &'a [Note],
    /// The question. If it is blank, the model explains the finding.
    pub text: &'a str,
}

const INSTRUCTIONS: &str = "# The repository's instructions";

impl Intent<'_> {
    fn write(&self, builder: &mut PacketBuilder) {
        let request = self.request;
        builder.whole("# The request: what the change is meant to do", &request.text);
        if request.criteria == [request.text.as_str()] {
            builder.say("The request is its own single criterion, number 0.");
        } else {
            let criteria = request.criteria.iter().enumerate();
            let criteria = lines(criteria.map(|(index, text)| format!("{index}. {text}")));
            builder.whole("# Its criteria", &criteria);
        }
        builder.whole("# Its scope: all that may change", &request.scope.patterns().join("\n"));
        builder.whole(
            "# Test files whose assertions it may change",
            &request.rewrite_tests.patterns().join("\n"),
        );
        goal::write_threads(request, builder);
        builder.notes("# Its background", self.background);
        builder.section("# Its commit messages", self.commits);
        builder.notes("# The findings that it is to fix", &in_detail(self.targets));
    }
}

impl PlanningInput<'_> {
    pub(super) fn packet(&self, mut builder: PacketBuilder) -> Packet {
        builder.notes(INSTRUCTIONS, self.instructions);
        self.intent.write(&mut builder);
        builder.name_role();
        builder.finish()
    }
}

impl CoderInput<'_> {
    pub(super) fn packet(&self, mut builder: PacketBuilder) -> Packet {
        builder.notes(INSTRUCTIONS, self.instructions);
        self.intent.write(&mut builder);
        builder.section("# The kind of change", &self.intent.request.kind.to_string());
        builder.whole("# The test command, which must pass", &self.test_commands.join("\n"));
        builder.section(
            "# What a scout found; check it before you rely on it",
            &self.digest.map(Digest::to_string).unwrap_or_default(),
        );
        builder.notes("# Advice that may apply", self.notes);
        builder.name_role();
        goal::brief_coder(self.intent.request, &mut builder);
        builder.section("# The run so far", self.context_graph.unwrap_or_default());
        builder.whole(
            "# A maintainer's feedback on the work in this folder, to be acted on",
            self.feedback.unwrap_or_default(),
        );
        builder.notes("# Findings against the work in this folder", &in_detail(self.findings));
        builder.finish()
    }
}

impl CriticInput<'_> {
    pub(super) fn packet(
        &self,
        critic: Critic,
        lens: Option<Note>,
        mut builder: PacketBuilder,
    ) -> Packet {
        builder.notes(INSTRUCTIONS, self.instructions);
        self.intent.write(&mut builder);
        builder.whole("# The diff", &listing::diff(self.files));
        builder.section("# Also changed, and reviewed separately", &self.other_paths.join("\n"));
        builder.section("# Related definitions and callers", self.related);

        builder.name_role();
        prompt::lens(critic).into_iter().for_each(|part| builder.say(part));
        builder
            .notes("# Your lens: look for what it describes, and answer as above", lens.as_slice());
        if let Some(overview) = self.overview.filter(|_| critic == Critic::Correctness) {
            ask_for_overview(overview, &mut builder);
        }
        write_checks(self.checks, critic, &mut builder);
        let open = headlines(self.open, critic);
        builder.section("# Reported before and still open; do not repeat", &open);
        let dismissed = self.dismissed.iter().filter(|it| critic.answers_for(it.finding.lens));
        let dismissed = lines(dismissed.map(|Dismissal { finding, reason, .. }| {
            format!("{} (reason: {reason})", listing::headline(finding))
        }));
        builder.section("# Dismissed by a maintainer; do not raise again", &dismissed);
        builder.finish()
    }
}

impl VerifierInput<'_> {
    pub(super) fn packet(&self, mut builder: PacketBuilder) -> Packet {
        // Other findings are left out, so that the verifier judges this one on its own merits.
        Intent { targets: &[], ..self.intent }.write(&mut builder);
        builder.section("# The change to the finding's file", &listing::diff(self.file.as_slice()));
        builder.name_role();
        builder.section("# The finding", &listing::details(self.finding));
        if self.finding.proof.is_some() {
            builder.say(prompt::INTENT);
        }
        builder.finish()
    }
}

impl RepairInput<'_> {
    pub(super) fn packet(&self, mut builder: PacketBuilder) -> Packet {
        Intent { targets: &[], ..self.intent }.write(&mut builder);
        builder.section("# The change to the finding's file", &listing::diff(self.file.as_slice()));
        builder.name_role();
        let finding = Finding { trial: None, ..self.finding.clone() };
        builder.section("# Your finding", &listing::details(&finding));
        builder.section("# Why its reproducer did not load", self.error);
        builder.say(prompt::REPAIR);
        builder.finish()
    }
}

impl Question<'_> {
    pub(super) fn packet(&self, mut builder: PacketBuilder) -> Packet {
        builder.notes(INSTRUCTIONS, self.instructions);
        self.intent.write(&mut builder);
        builder.whole("# The diff", &listing::diff(self.files));
        builder.name_role();
        builder.section("# The finding", &self.finding.map(listing::details).unwrap_or_default());
        builder.notes("# The conversation so far", self.thread);
        if self.text.trim().is_empty() {
            builder.say("Explain the finding.");
        } else {
            builder.section("# The question to answer", self.text);
        }
        builder.finish()
    }
}

pub(super) fn write_checks(checks: &Checks, critic: Critic, builder: &mut PacketBuilder) {
    builder.section("# The tests that ran", &checks.tests);
    let unrun = lines(checks.unrun.iter().filter_map(listing::stretch));
    builder.section("# Changed lines that no test runs, where a fault would go unseen", &unrun);
    let findings = headlines(&checks.findings, critic);
    builder.section("# Reported by the program's checks; do not repeat", &findings);
}

fn ask_for_overview(Overview { summary, parts }: &Overview, builder: &mut PacketBuilder) {
    builder.say(prompt::SUMMARY);
    builder.section("# The summary so far", summary);
    let parts = parts.iter().map(|part| match part.summary.as_str() {
        "" => part.name.clone(),
        summary => format!("{} (so far: {summary})", part.name),
    });
    builder.section(prompt::PARTS, &lines(parts));
}

/// A line for each finding under one of `critic`'s lenses.
fn headlines(findings: &[Finding], critic: Critic) -> String {
    lines(findings.iter().filter(|it| critic.answers_for(it.lens)).map(listing::headline))
}

fn in_detail(findings: &[Finding]) -> Vec<Note> {
    let note = |finding: &Finding| Note::new(&finding.rule, listing::details(finding));
    findings.iter().map(note).collect()
}

fn lines(lines: impl Iterator<Item = String>) -> String {
    lines.collect::<Vec<_>>().join("\n")
}
