//! A command agent made of a few lines of shell for each role.

use std::{collections::BTreeMap, path::Path};

use serde_json::{Value, json};

/// Unless told otherwise, its coder edits nothing, its critics approve and its verifier upholds.
#[derive(Clone, Default)]
pub struct Agent {
    scripts: BTreeMap<String, String>,
}

impl Agent {
    /// Runs `script` in the worktree for `role`. The packet is in `$packet`.
    pub fn script(mut self, role: &str, script: &str) -> Self {
        self.scripts.insert(role.to_owned(), script.to_owned());
        self
    }

    pub fn answering(self, role: &str, answer: &Value) -> Self {
        self.script(role, &Self::printing(answer))
    }

    /// A critic that reports these findings.
    pub fn reporting(self, role: &str, findings: &[Value]) -> Self {
        self.answering(role, &json!({ "findings": findings }))
    }

    /// A coder that writes these files.
    pub fn coding(self, files: &[(&str, &str)]) -> Self {
        self.script("coder", &Self::writing(files))
    }

    /// Shell that writes `files`.
    pub fn writing(files: &[(&str, &str)]) -> String {
        let lines = files.iter().map(|(path, content)| {
            let folder = Path::new(".").join(path).parent().unwrap().display().to_string();
            let [folder, path, content] = [folder.as_str(), path, content].map(quote);
            format!("mkdir -p {folder}; printf %s {content} > {path}\n")
        });
        lines.collect()
    }

    /// Shell that prints `answer`.
    pub fn printing(answer: &Value) -> String {
        format!("printf %s {}\n", quote(&answer.to_string()))
    }

    /// The value for `ATLASBOT_AGENT__COMMAND`.
    pub fn command(&self) -> String {
        let cases: String =
            self.scripts.iter().map(|(role, script)| format!("{role})\n{script}\n;;\n")).collect();
        format!(
            r#"packet=$(cat)
case $ATLASBOT_ROLE in
{cases}
scout | planner) echo '{{}}' ;;
coder | explainer) echo Done. ;;
verifier) echo '{{"refuted": false, "reason": "It holds."}}' ;;
*) echo '{{"findings": []}}' ;;
esac"#
        )
    }
}

fn quote(text: &str) -> String {
    shlex::try_quote(text).unwrap().into_owned()
}
