//! The repository under review, and the changes that are made to it.

use std::{
    io::{BufWriter, Write},
    ops::Range,
    process::Stdio,
};

use crate::{
    isolated,
    sim::github::{Event, GitHub, Pull, Repo},
};

pub const NO_TESTS: &str = "[verify]\non_review = false\n";

/// The lines that the standard pull request rewrites.
const MIDDLE: Range<usize> = 42..62;

pub struct Shop {
    pub github: GitHub,
    pub repo: Repo,
}

/// New text for some lines of the first few modules.
#[derive(Clone)]
pub struct Change {
    pub modules: usize,
    pub lines: Range<usize>,
    /// The repository starts with draft 1.
    pub draft: usize,
}

impl Shop {
    pub fn standard() -> Self {
        Self::new(200, NO_TESTS)
    }

    /// Python modules of 100 lines, with these settings.
    pub fn new(modules: usize, settings: &str) -> Self {
        let files = Change { modules, lines: 0..0, draft: 1 }.files();
        let mut files = borrowed(&files);
        files.push((".github/atlasbot.toml", settings));
        files.push(("report.awk", include_str!("report.awk")));
        let github = GitHub::start();
        Self { repo: github.repo("acme/shop", &files), github }
    }

    pub fn pull(&self, change: &Change) -> Pull {
        self.repo.pull("writer", "change", &borrowed(&change.files()))
    }

    /// Adds commits to `main`. The first writes `files` files of ten lines, and each later one
    /// rewrites one of them.
    pub fn grow(&self, files: usize, commits: usize) {
        let folder = self.repo.git(&["rev-parse", "--absolute-git-dir"]);
        let start: usize = self.repo.git(&["rev-list", "--count", "main"]).parse().unwrap();
        let mut import = isolated("git".into());
        import.args(["--git-dir", &folder, "fast-import", "--quiet"]).stdin(Stdio::piped());
        let mut import = import.spawn().unwrap();
        let mut stream = BufWriter::new(import.stdin.take().unwrap());
        let mut write = |text: String| stream.write_all(text.as_bytes()).unwrap();
        // A second apart, and ending now, as git's walks go by the date.
        let first_second = jiff::Timestamp::now().as_second() as usize - commits;
        for index in 0..commits {
            let author = format!("writer <writer@example.invalid> {} +0000", first_second + index);
            write(format!("commit refs/heads/main\ncommitter {author}\ndata 4\nGrow\n"));
            if index == 0 {
                write("from refs/heads/main^0\n".to_owned());
            }
            for file in if index == 0 { 0..files } else { index % files..index % files + 1 } {
                let setting = |line| format!("LIMIT_{file}_{line} = {}\n", start + index);
                let text = String::from_iter((0..10).map(setting));
                let path = format!("stock/{}/{}/item_{file}.py", file / 1000, file / 40 % 25);
                write(format!("M 644 inline {path}\ndata {}\n{text}\n", text.len()));
            }
        }
        drop(stream);
        assert!(import.wait().unwrap().success());
    }
}

impl Change {
    /// The standard pull request: 20 lines in each module.
    pub fn standard(modules: usize) -> Self {
        Self { modules, lines: MIDDLE, draft: 2 }
    }

    /// The same lines of the first module, written again.
    pub fn follow_up() -> Self {
        Self { modules: 1, lines: MIDDLE, draft: 3 }
    }

    pub fn push_to(&self, pull: &Pull) -> Event {
        pull.push(&borrowed(&self.files()))
    }

    /// Each line holds a number that no other does, so that it can be found in any prompt.
    pub fn serial(&self, module: usize, line: usize) -> String {
        let draft = if self.lines.contains(&line) { self.draft } else { 1 };
        format!("{draft}{module:04}{line:02}")
    }

    fn files(&self) -> Vec<(String, String)> {
        let file = |module: usize| {
            let line = |line: usize| match (line % 25, self.serial(module, line)) {
                (0, serial) => format!("def step_{serial}(total):\n"),
                (24, serial) => format!("    return total + {serial}\n"),
                (_, serial) => format!("    total = total*2 + {serial}\n"),
            };
            (path(module), (0..100).map(line).collect())
        };
        (0..self.modules).map(file).collect()
    }
}

pub fn path(module: usize) -> String {
    format!("shop/part_{}/module_{module}.py", module / 50)
}

/// Settings for a suite that waits, and then reports so many passing tests.
pub fn suite(seconds: u64, tests: usize) -> String {
    let command = format!("sleep {seconds} && awk -v tests={tests} -f report.awk > junit.xml");
    format!("[verify]\ncommand = '{command}'\nreport = 'junit.xml'\n")
}

fn borrowed(files: &[(String, String)]) -> Vec<(&str, &str)> {
    files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect()
}
