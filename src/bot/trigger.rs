//! What an event or a workflow's step asks for. Nothing here touches the network.

use jiff::Timestamp;

use crate::{
    domain::{
        conversation::{
            address::Names,
            command::Command,
            marker::{self, TriggerId},
        },
        delivery::Work,
        id::Sha,
    },
    github::{
        Actor, CiEnded, Event, EventKind, Issue, MergeGroup, Number, PullAction, ReactionTarget,
        ReviewCommentId,
    },
};

#[derive(Debug, Clone)]
#[expect(clippy::large_enum_variant, reason = "there is one for each job")]
pub enum Trigger {
    Event(Event),
    Step(Step),
}

/// A run that a workflow starts through the Action's inputs. Whoever can edit a workflow can write.
#[derive(Debug, Clone)]
pub struct Step {
    pub command: StepCommand,
    pub pull_request: Number,
    /// The workflow run's id, which its later attempts share.
    pub run: String,
}

#[derive(Debug, Clone)]
pub enum StepCommand {
    Review,
    /// The request, with its fields still unread.
    Atlas(String),
    Weave(String),
    /// The paths, still unread. This step is about no pull request.
    Sweep(String),
}

/// The kind of work that `event` asks for, or `None` if we have no use for it.
pub fn classify(event: &Event, names: &Names) -> Option<Work> {
    Some(match Task::of_event(event, names)?.purpose {
        Purpose::Changed(_) => Work::Review,
        Purpose::Closed | Purpose::CiEnded(_) => Work::Decision,
        Purpose::Rerun { .. } | Purpose::Queued(_) | Purpose::Step(_) => Work::Request,
        Purpose::Command(comment) => match comment.command {
            Command::Help | Command::Status | Command::Cancel | Command::NearMiss(_) => {
                Work::Immediate
            }
            Command::Approve { .. }
            | Command::Reject(_)
            | Command::Dismiss { .. }
            | Command::Advise
            | Command::Memory(_) => Work::Decision,
            Command::Review { .. }
            | Command::Atlas(_)
            | Command::Weave(_)
            | Command::Setup
            | Command::Learn(_)
            | Command::Sweep { .. }
            | Command::Clarify(_)
            | Command::Resume
            | Command::Apply(_)
            | Command::Fix(_)
            | Command::Repair(_)
            | Command::Revise(_)
            | Command::Explain { .. }
            | Command::Plugin(_)
            | Command::Question(_) => Work::Request,
        },
    })
}

#[derive(Debug)]
pub(super) struct Task {
    /// Absent for the checks of a fork, for a commit status, and for a queue's entry whose ref
    /// names no pull request.
    pub number: Option<Number>,
    pub cause: TriggerId,
    pub purpose: Purpose,
}

#[derive(Debug)]
pub(super) enum Purpose {
    /// The pull request was opened, pushed to or aimed elsewhere.
    Changed(Update),
    Closed,
    Rerun {
        sender: Actor,
        head: Sha,
    },
    /// The pull request has entered a merge queue, or its entry was made again.
    Queued(MergeGroup),
    CiEnded(CiEnded),
    Command(CommandComment),
    Step(StepCommand),
}

/// Who changed a pull request, and the head that they left it at, as far as the event says.
#[derive(Debug, Clone, Default)]
pub(super) struct Update {
    sender: Option<Actor>,
    head: Option<Sha>,
    /// The head that a push replaced.
    pub before: Option<Sha>,
    /// Whether the pull request was opened or pushed to, as opposed to changed in another way.
    pub is_new_head: bool,
}

impl Update {
    /// An event can arrive late, after someone else has pushed.
    pub fn pusher_of(&self, head: &Sha) -> Option<&Actor> {
        self.sender.as_ref().filter(|_| self.head.as_ref().is_none_or(|told| told == head))
    }
}

/// A command in a person's new comment. Their permission is still to be looked up.
#[derive(Debug)]
pub(super) struct CommandComment {
    pub command: Command,
    pub author: Actor,
    pub written: Option<Timestamp>,
    /// The pull request's head at that time, where the event says.
    pub head: Option<Sha>,
    pub thread: Option<ReviewCommentId>,
    pub reaction: Option<ReactionTarget>,
    /// The plain issue that the comment is on, as it was then.
    pub issue: Option<Box<Issue>>,
}

impl CommandComment {
    fn read(body: &str, author: Option<&Actor>, names: &Names) -> Option<Self> {
        // Under a personal token our own comments have a person's name; their marker tells them apart.
        let author = author.filter(|author| !author.is_bot() && !marker::is_marked(body))?.clone();
        let command = Command::find(body, names)?;
        Some(Self {
            command,
            author,
            written: None,
            head: None,
            thread: None,
            reaction: None,
            issue: None,
        })
    }

    /// Whether its writer cannot have seen what happened at `moment`. Comments are dated to the second.
    pub fn is_older_than(&self, moment: Timestamp) -> bool {
        self.written.is_some_and(|written| written.as_second() < moment.as_second())
    }
}

impl Task {
    pub fn of(trigger: &Trigger, names: &Names) -> Option<Self> {
        match trigger {
            Trigger::Event(event) => Self::of_event(event, names),
            Trigger::Step(step) => {
                let (command, request) = match &step.command {
                    StepCommand::Review => ("review", ""),
                    StepCommand::Atlas(request) => ("atlas", request.as_str()),
                    StepCommand::Weave(request) => ("weave", request.as_str()),
                    StepCommand::Sweep(paths) => ("sweep", paths.as_str()),
                };
                // Outside a workflow nothing says that two steps are one.
                let run = if step.run.is_empty() {
                    fastrand::u64(..).to_string()
                } else {
                    step.run.clone()
                };
                Some(Self {
                    number: Some(step.pull_request),
                    cause: TriggerId::of(&["step", &run, command, request]),
                    purpose: Purpose::Step(step.command.clone()),
                })
            }
        }
    }

    fn of_event(event: &Event, names: &Names) -> Option<Self> {
        let sender = event.sender.clone();
        let (cause, purpose) = match &event.kind {
            EventKind::PullRequest { action: PullAction::Closed, .. } => {
                (TriggerId::of(&["closed"]), Purpose::Closed)
            }
            EventKind::PullRequest { action, head, before, .. } => {
                let cause = TriggerId::of(&["changed", head.as_ref().map_or("", Sha::as_str)]);
                let is_new_head = matches!(action, PullAction::Opened | PullAction::Pushed);
                let update =
                    Update { sender, head: head.clone(), before: before.clone(), is_new_head };
                (cause, Purpose::Changed(update))
            }
            EventKind::Rerun { head, .. } => {
                let cause = TriggerId::of(&["rerun", head.as_str()]);
                (cause, Purpose::Rerun { sender: sender?, head: head.clone() })
            }
            EventKind::MergeGroup(group) => {
                (TriggerId::of(&["queued", group.head.as_str()]), Purpose::Queued(group.clone()))
            }
            EventKind::CiEnded(ended) => {
                (TriggerId::of(&["ci ended", ended.head.as_str()]), Purpose::CiEnded(ended.clone()))
            }
            EventKind::Comment { issue, comment } => {
                let command = CommandComment {
                    written: comment.created_at,
                    reaction: Some(ReactionTarget::Comment(comment.id)),
                    issue: (!issue.is_pull_request()).then(|| issue.clone().into()),
                    ..CommandComment::read(&comment.body, comment.author.as_ref(), names)?
                };
                (TriggerId::of(&["comment", &comment.id.to_string()]), Purpose::Command(command))
            }
            EventKind::ReviewComment { head, comment, .. } => {
                let command = CommandComment {
                    written: comment.created_at,
                    head: head.clone(),
                    thread: Some(comment.thread_start()),
                    reaction: Some(ReactionTarget::ReviewComment(comment.id)),
                    ..CommandComment::read(&comment.body, comment.author.as_ref(), names)?
                };
                let cause = TriggerId::of(&["review comment", &comment.id.to_string()]);
                (cause, Purpose::Command(command))
            }
            EventKind::Review { head, review, .. } => {
                let command = CommandComment {
                    written: review.submitted_at,
                    head: head.clone(),
                    ..CommandComment::read(&review.body, review.author.as_ref(), names)?
                };
                (TriggerId::of(&["review", &review.id.to_string()]), Purpose::Command(command))
            }
        };
        Some(Self { number: event.number(), cause, purpose })
    }

    /// The comment that triggered this task, if any.
    pub fn comment(&self) -> Option<&CommandComment> {
        match &self.purpose {
            Purpose::Command(comment) => Some(comment),
            _ => None,
        }
    }

    /// The commit whose check the event asks for, if it names one.
    pub fn head_to_check(&self) -> Option<&Sha> {
        match &self.purpose {
            Purpose::Changed(update) => update.head.as_ref(),
            Purpose::Queued(group) => Some(&group.head),
            _ => None,
        }
    }

    /// The review thread that the command was given in, if any.
    pub fn thread(&self) -> Option<ReviewCommentId> {
        self.comment()?.thread
    }
}
