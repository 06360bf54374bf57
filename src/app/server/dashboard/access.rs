//! Admits only those who hold the admin token, since the pages show private code.

use std::sync::Arc;

use anyhow::{Result, ensure};
use aws_lc_rs::constant_time::verify_slices_are_equal;
use axum::{
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};

/// Nothing slows a guesser down, so the token itself must.
const MIN_TOKEN_CHARS: usize = 16;

/// The hash of the admin token.
#[derive(Clone)]
pub struct Token(Arc<[u8]>);

impl Token {
    /// Returns `None` if the setting is absent or blank.
    pub fn of(setting: Option<&SecretString>) -> Result<Option<Self>> {
        let token = setting.map(|token| token.expose_secret().trim());
        let Some(token) = token.filter(|token| !token.is_empty()) else { return Ok(None) };
        ensure!(
            token.chars().count() >= MIN_TOKEN_CHARS,
            "server.admin_token is shorter than {MIN_TOKEN_CHARS} characters; make one with `openssl rand -hex 32`"
        );
        Ok(Some(Self(Sha256::digest(token).as_slice().into())))
    }
}

pub async fn guard(State(Token(token)): State<Token>, request: Request, next: Next) -> Response {
    let admitted = offered_token(request.headers())
        .is_some_and(|offered| verify_slices_are_equal(&Sha256::digest(offered), &token).is_ok());
    if !admitted {
        let challenge = [(header::WWW_AUTHENTICATE, r#"Basic realm="atlasbot", charset="UTF-8""#)];
        let text = "give the admin token as the password, with any user name\n";
        return (StatusCode::UNAUTHORIZED, challenge, text).into_response();
    }
    next.run(request).await
}

/// Reads a browser's password or a script's bearer token.
fn offered_token(headers: &HeaderMap) -> Option<String> {
    let (scheme, value) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    match scheme.to_ascii_lowercase().as_str() {
        "bearer" => Some(value.to_owned()),
        "basic" => {
            let pair = String::from_utf8(BASE64_STANDARD.decode(value).ok()?).ok()?;
            pair.split_once(':').map(|(_, password)| password.to_owned())
        }
        _ => None,
    }
}
