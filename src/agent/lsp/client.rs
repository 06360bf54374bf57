//! One language server's view of a checkout: its greeting, its open files, and lookups in them.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{
    disk::FileChange,
    inbox::{Document, Inbox},
    protocol::{Location, Lookup, Position, uri_of},
    session::Session,
    wire::Wire,
};
use crate::skills::LanguageServerConfig;

/// How long a server may take to start or to answer, unless its `startupTimeout` allows more.
const PATIENCE: Duration = Duration::from_secs(20);

/// Some servers, such as pyright, list the project's files only once they are idle, and until then
/// find references in the open files alone.
const TIME_TO_LIST_FILES: Duration = Duration::from_secs(2);

pub struct Client {
    pub session: Session,
    config: LanguageServerConfig,
    wants_saves: bool,
    has_listed_files: bool,
    /// Whether the server has let us wait in vain for diagnostics that were due.
    pub is_reticent: bool,
}

impl Client {
    pub fn greet(wire: Wire, config: &LanguageServerConfig, workspace: &Path) -> Result<Self> {
        let startup =
            config.startup_timeout.map_or(PATIENCE, |ms| Duration::from_millis(ms.into()));
        let root = uri_of(workspace)?;
        let workspace_folders = json!([{"uri": root, "name": "checkout"}]);
        let greeting = json!({
            // The server cannot see our process, and would take it for dead.
            "processId": null,
            "clientInfo": {"name": "atlasbot"},
            "rootPath": workspace.to_string_lossy(),
            "rootUri": root,
            "workspaceFolders": workspace_folders,
            "initializationOptions": config.initialization_options,
            "capabilities": capabilities(),
        });
        let inbox =
            Inbox { settings: config.settings.clone(), workspace_folders, ..Inbox::default() };
        let mut session = Session::new(wire, inbox, startup.max(PATIENCE));
        let answer = session.request("initialize", greeting, startup)?;
        let answer = answer.map_err(|error| anyhow!("it refused to start: {}", error.message))?;

        let offers =
            |pointer| answer.pointer(pointer).is_some_and(|it| it == true || it.is_object());
        session.inbox.answers_for_diagnostics |= offers("/capabilities/diagnosticProvider");
        session.notify("initialized", json!({}));
        // Some servers begin no work until they have had this.
        let settings = config.settings.as_object().cloned().unwrap_or_default();
        session.notify("workspace/didChangeConfiguration", json!({ "settings": settings }));
        let wants_saves = offers("/capabilities/textDocumentSync/save");
        let config = config.clone();
        Ok(Self { session, config, wants_saves, has_listed_files: false, is_reticent: false })
    }

    /// Begins a tool call about `file`. Other open files that have changed are closed, so that the
    /// server reads them from the disk.
    pub fn begin(
        &mut self,
        file: &Path,
        changes: &[(PathBuf, FileChange)],
        cancel: &CancellationToken,
    ) -> Result<()> {
        self.session.wire.begin(cancel);
        self.session.catch_up()?;
        let mut events = Vec::new();
        for (path, change) in changes {
            let uri = uri_of(path)?;
            if path != file && self.session.inbox.documents.remove(path).is_some() {
                self.session.notify("textDocument/didClose", json!({"textDocument": {"uri": uri}}));
            }
            events.push(json!({"uri": uri, "type": *change as u8}));
        }
        if !events.is_empty() {
            self.session.notify("workspace/didChangeWatchedFiles", json!({ "changes": events }));
        }
        Ok(())
    }

    /// Has the server take `text` as the content of `file`.
    pub fn show(&mut self, file: &Path, text: &str) -> Result<()> {
        let uri = uri_of(file)?;
        let document = self.session.inbox.documents.entry(file.to_owned()).or_default();
        if document.version > 0 && document.text == text {
            return Ok(());
        }
        let old = std::mem::take(document);
        let version = old.version + 1;
        *document =
            Document { text: text.to_owned(), version, reports: 0, is_settled: false, ..old };
        if version == 1 {
            let language = self.config.language_of(file).context("it does not read that file")?;
            let item =
                json!({"uri": uri, "languageId": language, "version": version, "text": text});
            self.session.notify("textDocument/didOpen", json!({ "textDocument": item }));
            return Ok(());
        }
        let id = json!({"uri": uri, "version": version});
        let change = json!({"textDocument": id, "contentChanges": [{"text": text}]});
        self.session.notify("textDocument/didChange", change);
        if self.wants_saves {
            let saved = json!({"textDocument": {"uri": uri}, "text": text});
            self.session.notify("textDocument/didSave", saved);
        }
        Ok(())
    }

    /// Looks up the symbol at `position` of a file that was shown. Returns `None` if the server
    /// refuses, as one that only lints does.
    pub fn look_up(
        &mut self,
        lookup: Lookup,
        file: &Path,
        position: Position,
    ) -> Result<Option<Vec<Location>>> {
        let mut params = json!({"textDocument": {"uri": uri_of(file)?}, "position": position});
        if let Lookup::References = lookup {
            params["context"] = json!({"includeDeclaration": true});
            if !std::mem::replace(&mut self.has_listed_files, true) {
                // The first answer shows only that the server has finished starting.
                _ = self.session.ask(lookup.method(), &params)?;
                self.session.listen(TIME_TO_LIST_FILES, |_| false)?;
            }
        }
        Ok(self.session.ask(lookup.method(), &params)?.ok().as_ref().map(Location::all_in))
    }
}

fn capabilities() -> Value {
    json!({
        "window": {"workDoneProgress": true},
        "workspace": {
            "configuration": true,
            "workspaceFolders": true,
            "didChangeWatchedFiles": {"dynamicRegistration": true},
        },
        "textDocument": {
            "synchronization": {"didSave": true},
            "definition": {"linkSupport": true},
            "references": {},
            "publishDiagnostics": {"versionSupport": true},
            "diagnostic": {"dynamicRegistration": true},
        },
    })
}
