//! What a language server tells us unasked, and our answers to its own requests.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
};

use lsp_server::{ErrorCode, Notification, Request, Response};
use serde_json::Value;

use super::protocol::{Diagnostic, file_of};

/// The most sections of the settings in one answer, each of which may be all of them.
const MOST_SECTIONS: usize = 100;

#[derive(Default)]
pub struct Inbox {
    pub settings: Value,
    pub workspace_folders: Value,
    /// Whether the server gives diagnostics on request, as opposed to publishing them.
    pub answers_for_diagnostics: bool,
    /// The tokens of the work that the server has begun and not ended, such as indexing.
    pub work: HashSet<String>,
    pub documents: HashMap<PathBuf, Document>,
}

/// A file that we have opened. The server reads our text in place of the disk's.
#[derive(Default)]
pub struct Document {
    pub text: String,
    pub version: i64,
    /// The diagnostics that were published last, for this version or an earlier one.
    pub published: Vec<Diagnostic>,
    /// How often diagnostics were published since this version was sent.
    pub reports: usize,
    /// Whether the last report named its version.
    pub is_versioned: bool,
    /// Whether we have finished waiting for this version's reports.
    pub is_settled: bool,
}

impl Inbox {
    pub fn answer(&mut self, Request { id, method, params }: Request) -> Response {
        let items = |key| params.get(key).and_then(Value::as_array).into_iter().flatten();
        let result = match method.as_str() {
            "workspace/configuration" => {
                items("items").take(MOST_SECTIONS).map(|it| self.section(&it["section"])).collect()
            }
            "workspace/workspaceFolders" => self.workspace_folders.clone(),
            "client/registerCapability" => {
                self.answers_for_diagnostics |=
                    items("registrations").any(|it| it["method"] == "textDocument/diagnostic");
                Value::Null
            }
            "client/unregisterCapability"
            | "window/showMessageRequest"
            | "window/workDoneProgress/create"
            | "workspace/diagnostic/refresh" => Value::Null,
            // Above all, a server may not edit files through us.
            _ => {
                let code = ErrorCode::MethodNotFound as i32;
                return Response::new_err(id, code, "atlasbot does not do that".to_owned());
            }
        };
        Response::new_ok(id, result)
    }

    pub fn note(&mut self, Notification { method, params }: Notification) {
        match (method.as_str(), params["value"]["kind"].as_str()) {
            ("$/progress", Some("begin")) => _ = self.work.insert(params["token"].to_string()),
            ("$/progress", Some("end")) => _ = self.work.remove(&params["token"].to_string()),
            ("textDocument/publishDiagnostics", _) => {
                let version = params["version"].as_i64();
                if let Some(file) = file_of(&params["uri"])
                    && let Some(document) = self.documents.get_mut(&file)
                    && version.is_none_or(|version| version == document.version)
                {
                    document.published = Diagnostic::all_in(&params["diagnostics"]);
                    document.is_versioned = version.is_some();
                    document.reports += 1;
                }
            }
            _ => {}
        }
    }

    /// The part of the settings that a name such as `python.analysis` leads to.
    fn section(&self, name: &Value) -> Value {
        let name = name.as_str().unwrap_or_default();
        let keys = name.split('.').filter(|key| !key.is_empty());
        let nested = || keys.fold(&self.settings, |settings, key| &settings[key]);
        self.settings.get(name).unwrap_or_else(nested).clone()
    }
}
