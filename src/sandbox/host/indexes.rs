//! The host's package-index settings for a set-up job.
//!
//! Settings are copied by name from an allow-list, so a credential under a key that we have never
//! heard of stays behind.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use super::{
    Env, Host,
    network::{lend_paths_in, share_variables, without_credentials},
};
use crate::sandbox::view::View;

/// In lower case with hyphens; a variable is its tool's prefix and one of these.
const KEYS: &[&str] = &[
    "allow-insecure-host",
    "ca",
    "cafile",
    "cainfo",
    "cert",
    "check-revoke",
    "default",
    "default-index",
    "default-timeout",
    "directory",
    "disable-pip-version-check",
    "explicit",
    "extra-index-url",
    "fetch-retries",
    "fetch-timeout",
    "find-links",
    "http-proxy",
    "http-timeout",
    "https-proxy",
    "index",
    "index-strategy",
    "index-url",
    "integrity-keys",
    "local-registry",
    "multiplexing",
    "name",
    "native-tls",
    "no-index",
    "noproxy",
    "npm-registry",
    "npm-registry-server",
    "omit-lockfile-registry-resolved",
    "protocol",
    "proxy",
    "registry",
    "replace-with",
    "retries",
    "retry",
    "strict-ssl",
    "timeout",
    "trusted-host",
    "url",
];

const TOOL_PREFIXES: &[&str] =
    &["CARGO_HTTP_", "CARGO_NET_", "COREPACK_", "NPM_CONFIG_", "PIP_", "UV_", "YARN_"];

const GO_VARIABLES: &[&str] =
    &["GOINSECURE", "GONOPROXY", "GONOSUMDB", "GOPRIVATE", "GOPROXY", "GOSUMDB"];

/// The tables of Cargo's configuration that say where crates come from.
const CARGO_TABLES: &[&str] = &["http", "net", "registries", "registry", "source"];

/// Settings files, cleaned and ready to be written.
pub struct Files {
    in_home: Vec<(&'static str, String)>,
    cargo: String,
}

/// Adds the variables to `env`, and lends the files that any setting names.
pub fn share(host: &Host, env: &mut Env, view: &mut View) -> Files {
    share_variables(host, env, view, is_index_variable);

    let config = |name| Some(host.place("XDG_CONFIG_HOME", ".config")?.join(name));
    let system = |path: &str| Some(PathBuf::from(path));
    let cargo = |name| Some(host.place("CARGO_HOME", ".cargo")?.join(name));
    let npm_user =
        host.path("npm_config_userconfig").or(host.place("NPM_CONFIG_USERCONFIG", ".npmrc"));

    // pip reads both of these places, the second over the first; npm lets a later line win.
    let pip_system = first([system("/etc/pip.conf"), system("/etc/xdg/pip/pip.conf")]);
    let pip_user = first([
        host.path("PIP_CONFIG_FILE"),
        config("pip/pip.conf"),
        host.in_home(".pip/pip.conf"),
    ]);
    let npm =
        [system("/etc/npmrc"), system("/usr/etc/npmrc"), system("/usr/local/etc/npmrc"), npm_user];
    let npm = npm.map(|file| first([file])).join("\n");
    let go = first([host.path("GOENV"), config("go/env")]);
    let uv = first([host.path("UV_CONFIG_FILE"), config("uv/uv.toml"), system("/etc/uv/uv.toml")]);
    let mut cargo = parse_toml(&first([cargo("config.toml"), cargo("config")]));
    cargo.retain(|table, _| CARGO_TABLES.contains(&table));

    Files {
        in_home: vec![
            (".pip/pip.conf", clean_lines(&pip_system, view)),
            (".config/pip/pip.conf", clean_lines(&pip_user, view)),
            (".npmrc", clean_lines(&npm, view)),
            (".config/go/env", clean_lines(&go, view)),
            (".config/uv/uv.toml", clean_table(parse_toml(&uv), view).to_string()),
        ],
        cargo: clean_table(cargo, view).to_string(),
    }
}

impl Files {
    /// Writes them to the job's home, and Cargo's to `cargo_home` if that lies in a writable tree.
    pub fn write(
        &self,
        home: &Path,
        cargo_home: Option<&Path>,
        writable: &[PathBuf],
    ) -> io::Result<()> {
        for (place, content) in &self.in_home {
            write_inside(home, Path::new(place), content)?;
        }
        let mut trees = writable.iter().map(PathBuf::as_path).chain([home]);
        let (tree, folder) = cargo_home
            .and_then(|cargo_home| {
                trees.find_map(|tree| Some((tree, cargo_home.strip_prefix(tree).ok()?)))
            })
            .unwrap_or((home, Path::new(".cargo")));
        write_inside(tree, &folder.join("config.toml"), &self.cargo)
    }
}

/// Writes a file in a tree where an earlier job may have left links that lead out of it.
fn write_inside(tree: &Path, relative: &Path, content: &str) -> io::Result<()> {
    if content.trim().is_empty() {
        return Ok(());
    }
    let mut folder = tree.to_owned();
    for component in relative.parent().into_iter().flat_map(Path::components) {
        folder.push(component);
        if fs::symlink_metadata(&folder).is_ok_and(|found| !found.is_dir()) {
            fs::remove_file(&folder)?;
        }
        fs::create_dir_all(&folder)?;
    }
    let mut file = tempfile::NamedTempFile::new_in(&folder)?;
    file.write_all(content.as_bytes())?;
    file.persist(tree.join(relative))?;
    Ok(())
}

/// The text of the first file that can be read, or nothing.
fn first<const N: usize>(files: [Option<PathBuf>; N]) -> String {
    let text = files.into_iter().flatten().find_map(|file| fs::read_to_string(file).ok());
    text.unwrap_or_default().trim_start_matches('\u{feff}').to_owned()
}

fn is_index_variable(name: &str) -> bool {
    let of_registry = name.starts_with("CARGO_REGISTRIES_")
        && (name.ends_with("_INDEX") || name.ends_with("_PROTOCOL"));
    of_registry
        || GO_VARIABLES.contains(&name)
        || TOOL_PREFIXES.iter().any(|prefix| name.strip_prefix(prefix).is_some_and(is_index_key))
}

fn is_index_key(key: &str) -> bool {
    let is_scoped_registry = key.starts_with('@') && key.ends_with(":registry");
    is_scoped_registry
        || GO_VARIABLES.contains(&key)
        || KEYS.contains(&key.to_lowercase().replace('_', "-").as_str())
}

/// Cleans an INI-like file, in which an indented line continues the value before it.
fn clean_lines(text: &str, view: &mut View) -> String {
    let mut cleaned = String::new();
    let mut keeping = false;
    for line in text.lines() {
        let assignment = line.split_once('=').filter(|(key, _)| !key.contains("://"));
        let (lead, value) = match assignment {
            _ if line.starts_with('[') => {
                keeping = false;
                cleaned += &format!("{line}\n");
                continue;
            }
            Some((key, value)) => {
                keeping = is_index_key(key.trim());
                (format!("{}=", key.trim()), value)
            }
            None if line.starts_with([' ', '\t']) => ("    ".to_owned(), line),
            None => continue,
        };
        if keeping {
            lend_paths_in(value, view);
            cleaned += &format!("{lead}{}\n", without_credentials(value.trim().trim_matches('"')));
        }
    }
    cleaned
}

/// A file that its own tool could not read either counts as empty.
fn parse_toml(text: &str) -> toml::Table {
    text.parse().unwrap_or_default()
}

fn clean_table(table: toml::Table, view: &mut View) -> toml::Table {
    let wanted = table.into_iter().filter(|(key, value)| value.is_table() || is_index_key(key));
    wanted.map(|(key, value)| (without_credentials(&key), clean_value(value, view))).collect()
}

fn clean_value(value: toml::Value, view: &mut View) -> toml::Value {
    match value {
        toml::Value::Table(table) => clean_table(table, view).into(),
        toml::Value::Array(items) => {
            toml::Value::Array(items.into_iter().map(|item| clean_value(item, view)).collect())
        }
        toml::Value::String(text) => {
            lend_paths_in(&text, view);
            without_credentials(&text).into()
        }
        other => other,
    }
}
