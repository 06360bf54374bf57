//! Shows a run's progress: live lines on a terminal, else a plain line for each step.

use std::{
    collections::HashMap,
    io,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{SPINNERS, scrub, style_for, to_stderr};
use crate::{
    domain::{
        progress::{Progress, Watcher},
        text::one_line,
        weave::outcome::{NodeReport, State},
    },
    render::terminal::{Style, Tone, clean, plan, progress},
};

struct Display {
    style: Style,
    /// The run's live line, on a terminal.
    spinner: Option<ProgressBar>,
    /// The live line of each node that is at work.
    node_spinners: HashMap<String, ProgressBar>,
    /// Each node's state and attempt, as last shown.
    shown: HashMap<String, (State, u32)>,
}

/// Makes a watcher that shows progress on stderr. Its live lines are cleared when it is dropped.
pub fn watcher() -> Watcher {
    let display = Mutex::new(Display {
        style: style_for(&io::stderr()),
        spinner: (!SPINNERS.is_hidden()).then(|| spinner("")),
        node_spinners: HashMap::new(),
        shown: HashMap::new(),
    });
    Arc::new(move |event| display.lock().unwrap_or_else(PoisonError::into_inner).show(event))
}

impl Display {
    fn show(&mut self, event: Progress) {
        match event {
            Progress::Stage(stage) => {
                if let Some(activity) = progress::activity(stage) {
                    to_stderr(&format!("• {activity}\n"));
                    self.spinner.iter().for_each(|spinner| spinner.set_message(""));
                }
            }
            Progress::Step(step) => self.step(&one_line(&clean(&scrub(&step)))),
            Progress::Nodes(nodes) => nodes.iter().for_each(|node| self.node(node)),
            Progress::TestsFail(tests) => {
                to_stderr(&scrub(&progress::failing_tests(self.style, &tests)));
            }
            Progress::Judged { verdict, blocking } => {
                to_stderr(&scrub(&progress::judgement(self.style, verdict, &blocking)));
            }
        }
    }

    /// Shows a step. One that starts with a node's id goes on that node's line.
    fn step(&self, step: &str) {
        let of_node =
            step.split_once(": ").and_then(|(id, rest)| Some((self.node_spinners.get(id)?, rest)));
        match of_node.or(self.spinner.as_ref().map(|spinner| (spinner, step))) {
            Some((spinner, text)) => spinner.set_message(text.to_owned()),
            None => to_stderr(&self.style.block("  ", Tone::Faint, step)),
        }
    }

    fn node(&mut self, report: &NodeReport) {
        let (id, current) = (&report.node.id, (report.state, report.attempts));
        if self.shown.insert(id.clone(), current) == Some(current) {
            return;
        }
        self.node_spinners.remove(id);
        if report.state == State::Running && self.spinner.is_some() {
            self.node_spinners.insert(id.clone(), spinner(&format!("{} ", clean(id))));
        } else {
            to_stderr(&scrub(&plan::node(self.style, report)));
        }
    }
}

fn spinner(prefix: &str) -> ProgressBar {
    let template = "  {spinner:.cyan} {prefix:.bold}{elapsed:.dim} {wide_msg:.dim}";
    let style = ProgressStyle::with_template(template).expect("a valid template");
    let spinner = ProgressBar::new_spinner().with_style(style).with_prefix(prefix.to_owned());
    let spinner = SPINNERS.add(spinner.with_finish(ProgressFinish::AndClear));
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}
