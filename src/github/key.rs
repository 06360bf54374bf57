//! The App's private key, and the short-lived JWTs that it signs.

use anyhow::{Context, bail};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use secrecy::{ExposeSecret, SecretString};
use serde_json::json;

use super::settings::Settings;

/// Allows for a clock that runs ahead of GitHub's.
const BACKDATED_SECONDS: i64 = 60;
/// GitHub allows ten minutes by its own clock.
const LIFETIME_SECONDS: i64 = 8 * 60;

pub(super) struct AppKey {
    app_id: String,
    key: EncodingKey,
}

impl AppKey {
    pub fn load(settings: &Settings) -> anyhow::Result<Self> {
        let app_id = settings.app_id.as_deref().map(str::trim).filter(|id| !id.is_empty());
        let app_id = app_id.context("the GitHub App has no id; set ATLASBOT_GITHUB__APP_ID")?;
        let pem = match (&settings.private_key, &settings.private_key_file) {
            (Some(pem), _) => pem.clone(),
            (None, Some(file)) if file.to_string_lossy().contains("PRIVATE KEY") => {
                bail!(
                    "github.private_key_file holds a key, not a path; set ATLASBOT_GITHUB__PRIVATE_KEY instead"
                )
            }
            (None, Some(file)) => std::fs::read_to_string(file)
                .with_context(|| {
                    format!("could not read github.private_key_file {}", file.display())
                })?
                .into(),
            (None, None) => {
                bail!("the GitHub App has no key; set ATLASBOT_GITHUB__PRIVATE_KEY_FILE")
            }
        };
        Self::parse(app_id, &pem).ok().context(
            "the GitHub App's private key is no RSA private key in PEM; use the .pem file from the App's settings page",
        )
    }

    fn parse(app_id: &str, pem: &SecretString) -> jsonwebtoken::errors::Result<Self> {
        // A key pasted into a variable has its line breaks escaped.
        let pem = pem.expose_secret().replace("\\r", "").replace("\\n", "\n");
        let key =
            Self { app_id: app_id.to_owned(), key: EncodingKey::from_rsa_pem(pem.as_bytes())? };
        // A public key parses too, and fails only when it is asked to sign.
        key.sign()?;
        Ok(key)
    }

    pub fn sign(&self) -> jsonwebtoken::errors::Result<SecretString> {
        let now = jiff::Timestamp::now().as_second();
        let claims = json!({"iss": self.app_id, "iat": now - BACKDATED_SECONDS, "exp": now + LIFETIME_SECONDS});
        jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &self.key)
            .map(SecretString::from)
    }
}
