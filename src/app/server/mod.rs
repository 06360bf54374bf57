//! The self-hosted service: a webhook endpoint in front of a durable queue, and its workers.

mod settings;

pub use self::settings::Settings;
