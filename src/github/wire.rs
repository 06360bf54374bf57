//! Serde helpers for the liberties that GitHub's JSON takes.

use serde::{Deserialize, Deserializer, de::DeserializeOwned};

/// Reads `null` as the default: an empty description arrives as either.
pub(super) fn or_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

/// Reads an unusable value as absent, for fields that we can do without.
pub(super) fn or_none<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: DeserializeOwned,
{
    Ok(T::deserialize(serde_json::Value::deserialize(deserializer)?).ok())
}

/// An object of which only the id matters.
#[derive(Deserialize)]
pub(super) struct WithId<Id> {
    pub id: Id,
}
