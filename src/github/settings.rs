//! The operator's `[github]` section.

use std::path::PathBuf;

use anyhow::Context;
use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use url::Url;

/// Where GitHub is, and the App that the server acts as.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "GitHubSettings")]
pub struct Settings {
    /// The REST API's address. On GitHub Enterprise Server it is `https://HOST/api/v3`.
    #[schemars(with = "String")]
    pub api_url: Url,
    /// The App's id, or its client id.
    pub app_id: Option<String>,
    /// A file with the App's private key, in PKCS#1 or PKCS#8 PEM.
    pub private_key_file: Option<PathBuf>,
    /// The App's private key itself, in place of the file. Line breaks may be written as `\n`.
    #[serde(skip_serializing)]
    #[schemars(with = "Option<String>")]
    pub private_key: Option<SecretString>,
    /// The secret with which GitHub signs the App's webhook deliveries.
    #[serde(skip_serializing)]
    #[schemars(with = "Option<String>")]
    pub webhook_secret: Option<SecretString>,
    /// The pause between a run's writes once it has made more than ten in a burst.
    pub write_spacing_ms: u64,
    /// The longest that one call waits for a rate limit to lift before it fails.
    pub max_rate_limit_wait_seconds: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            api_url: Url::parse("https://api.github.com").expect("a valid URL"),
            app_id: None,
            private_key_file: None,
            private_key: None,
            webhook_secret: None,
            write_spacing_ms: 1000,
            max_rate_limit_wait_seconds: 300,
        }
    }
}

impl Settings {
    /// The address of the web site that belongs to the API.
    pub fn web_url(&self) -> Url {
        super::api::web_url(&self.api_url)
    }

    pub fn require_webhook_secret(&self) -> anyhow::Result<SecretString> {
        self.webhook_secret.clone().filter(|secret| !secret.expose_secret().is_empty()).context(
            "there is no webhook secret; set ATLASBOT_GITHUB__WEBHOOK_SECRET, or create an App with `atlasbot init app`",
        )
    }
}
