//! The last step of creating an App from a manifest.

use secrecy::SecretString;
use serde::Deserialize;
use serde_json::json;

use super::{api::Api, call::Call, credentials::Credentials, error::Result, retry::Session};

/// A new App. GitHub shows its secrets this once.
#[derive(Debug, Deserialize)]
pub struct CreatedApp {
    pub id: u64,
    pub html_url: Option<String>,
    pub pem: SecretString,
    pub webhook_secret: Option<SecretString>,
}

impl Api {
    /// Trades the `code` from GitHub's redirect for the App's credentials. A code works once, within an hour.
    pub fn convert_manifest(&self, code: &str) -> Result<CreatedApp> {
        let call = Call::post(
            "finish creating the App",
            self.route(["app-manifests", code, "conversions"]),
            json!({}),
        );
        Session::new(self.clone(), Credentials::Anonymous).fetch(&call)
    }
}
