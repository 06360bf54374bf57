//! Prints the demo's explanations, with pauses to read them.

use std::{
    io::{self, IsTerminal},
    thread,
    time::Duration,
};

use anyhow::Result;

use crate::{
    app::{console, context::AppContext},
    domain::diff::Diff,
    render::terminal::{Style, Tone, proposal},
};

const SECTIONS: usize = 4;
const WIDTH: usize = 80;

/// How long the demo pauses between screens.
const PAUSE: Duration = Duration::from_millis(1500);

const NEXT: [(&str, &str); 4] = [
    ("atlasbot review", "runs tests and static checks; needs no key"),
    ("export MOONSHOT_API_KEY=...", "or OPENAI_, ANTHROPIC_ or GEMINI_API_KEY"),
    ("atlasbot atlas \"fix the ...\"", "a verified change that waits for you"),
    ("atlasbot init", "adds a workflow to review pull requests"),
];

pub struct Printer<'a> {
    context: &'a AppContext,
    style: Style,
    section: usize,
}

impl<'a> Printer<'a> {
    pub fn new(context: &'a AppContext) -> Self {
        Self { context, style: console::style(), section: 0 }
    }

    pub fn open(&self) -> Result<()> {
        console::print(&self.style.block("", Tone::Strong, "atlasbot demo"))?;
        self.tell(
            "The agent here is SCRIPTED: no model is called. A shell script plays the critics,\n\
             which review a change, and the coder, which writes one. The repository, the\n\
             sandbox, the tests and the verdicts are real.",
        )
    }

    pub fn section(&mut self, title: &str, text: &str) -> Result<()> {
        self.section += 1;
        self.heading(&format!("{}/{SECTIONS} {title}", self.section))?;
        self.tell(text)
    }

    pub fn tell(&self, text: &str) -> Result<()> {
        console::print(&format!("\n{}", self.style.block("", Tone::Normal, text)))
    }

    pub fn diff(&self, diff: &Diff) -> Result<()> {
        console::print(&format!("\n{}", proposal::diff(self.style, diff)))
    }

    pub fn command(&self, command: &str) -> Result<()> {
        self.pause()?;
        console::print(&format!("\n$ {}\n", self.style.paint(Tone::Command, command)))
    }

    pub fn close(&self) -> Result<()> {
        self.heading("Now on your own repository")?;
        let steps = NEXT.map(|(command, effect)| {
            let command = self.style.paint(Tone::Command, format!("{command:30}"));
            format!("  {command}{}\n", self.style.paint(Tone::Faint, format!("# {effect}")))
        });
        console::print(&format!("\n{}", steps.concat()))?;
        self.tell(
            "If `atlasbot` is not on your PATH yet, run `cargo install --locked --path .` in its clone.",
        )
    }

    fn heading(&self, title: &str) -> Result<()> {
        self.pause()?;
        let rule = self.style.paint(Tone::Strong, format!("{:─<WIDTH$}", format!("── {title} ")));
        console::print(&format!("\n{rule}\n"))
    }

    fn pause(&self) -> Result<()> {
        if io::stdout().is_terminal() {
            thread::sleep(PAUSE);
        }
        self.context.check_interrupted()
    }
}
