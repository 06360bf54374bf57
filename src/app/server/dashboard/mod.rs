//! The read-only dashboard's routes, behind the admin token.

mod access;
mod pages;

use std::sync::Arc;

use anyhow::Result;
use axum::{
    Router,
    http::{HeaderValue, header},
    middleware::{from_fn_with_state, map_response},
    response::Response,
    routing::get,
};

use self::access::Token;
pub use self::pages::Dashboard;
use crate::render::dashboard::STYLE;

/// There are no routes without a token.
pub fn routes(dashboard: Dashboard) -> Result<Router> {
    let Some(token) = Token::of(dashboard.service.settings.admin_token.as_ref())? else {
        return Ok(Router::new());
    };
    Ok(Router::new()
        .route("/dashboard", get(pages::show))
        .route("/dashboard/", get(pages::show))
        .route("/dashboard/{*rest}", get(pages::show))
        .route("/dashboard/style.css", get(async || ([(header::CONTENT_TYPE, "text/css")], STYLE)))
        .route_layer(from_fn_with_state(token, access::guard))
        .fallback(pages::unknown)
        .layer(map_response(with_safe_headers))
        .with_state(Arc::new(dashboard)))
}

async fn with_safe_headers(mut response: Response) -> Response {
    for (name, value) in [
        (
            header::CONTENT_SECURITY_POLICY,
            "default-src 'none'; style-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
        ),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
