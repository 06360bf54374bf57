//! Finds the indexes for which the host has a login, and the header that each one takes.

use std::{path::PathBuf, sync::LazyLock};

use base64::prelude::*;
use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};
use secrecy::SecretString;
use serde_json::Value;
use url::Url;

use super::{
    clean::{is_index_key, is_index_variable},
    configured::{SettingsFiles, first},
    ini, netrc, yarn,
};
use crate::{domain::text::pattern, sandbox::host::Host};

pub const NPM_REGISTRY: &str = "https://registry.npmjs.org/";

/// An index that needs a login.
#[derive(Debug)]
pub struct Login {
    /// The index's address, without a user or password.
    pub index: Url,
    pub authorization: SecretString,
}

/// Only an index that the host's own settings name has a login. A repository cannot add one.
pub fn logins(host: &Host) -> Vec<Login> {
    let configured = SettingsFiles::on(host);
    let settings = settings(host, &configured);
    let netrc = first([host.place("NETRC", ".netrc")]);
    // A proxy's address may hold a login too, but it is not an index.
    let of_indexes = settings.iter().filter(|(key, _)| key == "goproxy" || !key.contains("proxy"));
    let words = of_indexes.flat_map(|(_, value)| value.split([' ', '\t', '\n', ',', '|']));
    let indexes: Vec<_> = words.filter_map(|word| Some((word, address(word)?))).collect();

    let mut found = of_npm(host, &configured.npm, &indexes);
    found.extend(of_yarn(host, &configured.yarn));
    found.extend(of_cargo(host, &configured.cargo));
    let in_uv_file =
        configured.uv.get("index").and_then(toml::Value::as_array).into_iter().flatten();
    let in_uv_file = in_uv_file
        .filter_map(|it| Some((it.get("name")?.as_str()?, address(it.get("url")?.as_str()?)?)));
    let in_uv_variable =
        indexes.iter().filter_map(|(word, url)| Some((word.split_once('=')?.0, url.clone())));
    for (name, url) in in_uv_file.chain(in_uv_variable) {
        let part = |part| variable(host, &format!("UV_INDEX_{}_{part}", in_capitals(name)));
        let user = part("USERNAME").unwrap_or_default();
        found.extend(part("PASSWORD").map(|password| (url, basic(user, password))));
    }
    for (_, url) in indexes {
        found.extend(in_url_or_netrc(&url, &netrc).map(|authorization| (url, authorization)));
    }
    let login = |(mut index, authorization): (Url, String)| {
        index.set_password(None).and(index.set_username("")).ok()?;
        Some(Login { index, authorization: authorization.into() })
    };
    found.into_iter().filter_map(login).collect()
}

/// The files of the authorities that the host's package tools trust.
pub fn authorities(host: &Host) -> Vec<PathBuf> {
    let is_authority = |key: &str| ["cert", "cafile", "cainfo"].iter().any(|it| key.ends_with(it));
    let settings = settings(host, &SettingsFiles::on(host));
    let named = settings.into_iter().filter(|(key, _)| is_authority(key)).map(|it| it.1.into());
    let variables = ["CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"];
    named.chain(variables.into_iter().filter_map(|name| host.path(name))).collect()
}

/// Every setting that set-up is given, by its name in lower case, with its credentials still in it.
fn settings(host: &Host, configured: &SettingsFiles) -> Vec<(String, String)> {
    let SettingsFiles { pip: [pip_system, pip_user], npm, yarn, go, uv, cargo } = configured;
    let mut settings = Vec::new();
    for (name, value) in &host.env {
        if let (Some(name), Some(value)) = (name.to_str(), value.to_str())
            && is_index_variable(&name.to_ascii_uppercase())
        {
            settings.push((name.to_lowercase(), value.to_owned()));
        }
    }
    let in_files = [pip_user, pip_system, npm, go].into_iter().flat_map(|text| ini::settings(text));
    let in_files = in_files.filter(|setting| is_index_key(setting.key));
    settings.extend(in_files.map(|it| (it.key.to_lowercase(), expand(host, &it.value))));
    let servers = yarn::sections(yarn).filter_map(|(_, section)| section[yarn::SERVER].as_str());
    settings.extend(servers.map(|url| ("registry".to_owned(), url.to_owned())));

    let mut values: Vec<_> = uv.iter().chain(cargo).collect();
    while let Some((key, value)) = values.pop() {
        match value {
            toml::Value::Table(table) => values.extend(table),
            toml::Value::Array(items) => values.extend(items.iter().map(|item| (key, item))),
            toml::Value::String(text) if is_index_key(key) => {
                settings.push((key.clone(), text.clone()));
            }
            _ => {}
        }
    }
    settings
}

fn in_url_or_netrc(url: &Url, netrc: &str) -> Option<String> {
    if url.username().is_empty() && url.password().is_none() {
        return netrc::login(netrc, url.host_str()?).map(|(user, password)| basic(user, password));
    }
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy();
    Some(basic(&decoded(url.username()), &decoded(url.password().unwrap_or_default())))
}

/// npm writes a login as `//host/path/:key=value`, where it serves all that is under that path.
fn of_npm(host: &Host, npmrc: &str, indexes: &[(&str, Url)]) -> Vec<(Url, String)> {
    let settings = ini::settings(npmrc);
    let get = |key: &str| {
        let in_file =
            || settings.iter().rfind(|it| it.key == key).map(|it| expand(host, &it.value));
        let in_env = variable(host, &format!("npm_config_{key}")).map(str::to_owned);
        in_env.or_else(in_file).filter(|value| !value.is_empty())
    };
    let authorization = |prefix: &str| {
        let get = |key| get(&format!("{prefix}{key}"));
        let by_password = || {
            let password =
                String::from_utf8(BASE64_STANDARD.decode(get("_password")?).ok()?).ok()?;
            Some(basic(&get("username")?, &password))
        };
        let by_token = get("_authToken").map(|token| format!("Bearer {token}"));
        by_token.or_else(|| Some(format!("Basic {}", get("_auth")?))).or_else(by_password)
    };
    let in_env = host.env.keys().filter_map(|name| name.to_str()?.strip_prefix("npm_config_"));
    let keys = settings.iter().map(|setting| setting.key).chain(in_env);
    let places = keys.filter_map(|key| key.strip_prefix("//")?.rsplit_once(':'));
    let by_place = places.filter_map(|(place, _)| {
        // A login names no scheme. It goes over plain HTTP only if a registry's address says so.
        let plain = address(&format!("http://{place}"))?;
        let has_unambiguous_path =
            indexes.iter().any(|(_, index)| index.origin() == plain.origin());
        let url = if has_unambiguous_path { plain } else { address(&format!("https://{place}"))? };
        Some((url, authorization(&format!("//{place}:"))?))
    });
    // Older versions also take a login with no place, for the default registry.
    let default = get("registry").and_then(|url| address(&url)).zip(authorization(""));
    by_place.chain(default).collect()
}

fn of_yarn(host: &Host, yarn: &Value) -> Vec<(Url, String)> {
    let login = |url: &str, section: &Value| {
        let get =
            |key: &str| Some(expand(host, section[key].as_str()?)).filter(|it| !it.is_empty());
        let by_ident = || {
            let ident = get("npmAuthIdent")?;
            let pair = ident.split_once(':').map(|(user, password)| basic(user, password));
            Some(pair.unwrap_or_else(|| format!("Basic {ident}")))
        };
        let authorization = get("npmAuthToken").map(|it| format!("Bearer {it}")).or_else(by_ident);
        let url = url.strip_prefix("//").map_or(url.to_owned(), |place| format!("https://{place}"));
        address(&url).zip(authorization)
    };
    let by_scope = yarn::sections(yarn).filter_map(|(_, it)| login(it[yarn::SERVER].as_str()?, it));
    let by_address = yarn["npmRegistries"].as_object().into_iter().flatten();
    let in_env = variable(host, "YARN_NPM_REGISTRY_SERVER").and_then(address);
    let in_env = in_env.zip(variable(host, "YARN_NPM_AUTH_TOKEN").map(|it| format!("Bearer {it}")));
    by_scope.chain(by_address.filter_map(|(url, it)| login(url, it))).chain(in_env).collect()
}

/// Cargo sends a token as it is, with no scheme before it.
fn of_cargo(host: &Host, cargo: &toml::Table) -> Vec<(Url, String)> {
    let file = |name| Some(host.place("CARGO_HOME", ".cargo")?.join(name));
    let stored: toml::Table =
        first([file("credentials.toml"), file("credentials")]).parse().unwrap_or_default();
    let login = |(name, index): (String, String)| {
        let mut in_files = [&stored, cargo].into_iter();
        let token = variable(host, &format!("CARGO_REGISTRIES_{}_TOKEN", in_capitals(&name)))
            .or_else(|| {
                in_files.find_map(|it| it.get("registries")?.get(&name)?.get("token")?.as_str())
            });
        Some((address(index.strip_prefix("sparse+")?)?, token?.to_owned()))
    };
    super::cargo::registries(cargo, &host.env).into_iter().filter_map(login).collect()
}

/// The web address in a word such as `own=https://…` or `sparse+https://…`.
fn address(word: &str) -> Option<Url> {
    let start = ["https://", "http://"].iter().filter_map(|scheme| word.find(scheme)).min()?;
    Url::parse(word[start..].trim_end_matches('\'')).ok()
}

/// Fills in each `${NAME}`, as npm and Yarn do.
fn expand(host: &Host, value: &str) -> String {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\{([0-9A-Za-z_]+)[^}]*\}"));
    let filled = |found: &Captures| variable(host, &found[1]).unwrap_or_default();
    REFERENCE.replace_all(value, filled).into_owned()
}

fn variable<'a>(host: &'a Host, name: &str) -> Option<&'a str> {
    host.var(name)?.to_str()
}

fn in_capitals(name: &str) -> String {
    name.to_uppercase().replace(|it: char| !it.is_ascii_alphanumeric(), "_")
}

fn basic(user: &str, password: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
}

#[cfg(test)]
mod tests {
    use secrecy::ExposeSecret;

    use super::*;

    #[test]
    fn each_tools_login_is_found_for_its_own_index_and_for_nothing_else() {
        let home = tempfile::TempDir::new().unwrap();
        let files = [
            (
                ".pip/pip.conf",
                "[global]\nindex-url = https://a:b@pip.test/simple\nproxy = http://a:b@proxy.test",
            ),
            (
                ".netrc",
                "machine netrc.test login a password b\nmachine hub.test login a password b",
            ),
            (
                ".npmrc",
                "//npm.test/own/:_authToken=${TOKEN}\n//old.test/:username=a\n//old.test/:_password=Yg==\n//unset.test/:_authToken=${UNSET}",
            ),
            (
                ".yarnrc.yml",
                "npmScopes:\n  own:\n    npmRegistryServer: https://yarn.test\n    npmAuthIdent: 'a:b'",
            ),
            (".config/uv/uv.toml", "[[index]]\nname = 'our-own'\nurl = 'https://uv.test/simple'"),
            (".cargo/config.toml", "[registries.own]\nindex = 'sparse+https://cargo.test/'"),
            (
                ".cargo/credentials.toml",
                "[registry]\ntoken = 'publish'\n[registries.own]\ntoken = 't'",
            ),
        ];
        for (file, content) in files {
            let path = home.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, content).unwrap();
        }
        let variables = [
            ("HOME", home.path().to_str().unwrap()),
            ("TOKEN", "t"),
            ("PIP_EXTRA_INDEX_URL", "https://netrc.test/simple https://public.test/simple"),
            ("UV_INDEX_OUR_OWN_USERNAME", "a"),
            ("UV_INDEX_OUR_OWN_PASSWORD", "b"),
            ("HTTPS_PROXY", "http://a:b@proxy.test"),
            ("DATABASE_URL", "https://a:b@database.test"),
        ];
        let host = Host::with(variables.map(|(name, value)| (name.into(), value.into())).into());
        let line = |it: &Login| format!("{} {}", it.index, it.authorization.expose_secret());
        let found = std::collections::BTreeSet::from_iter(logins(&host).iter().map(line));
        let expected = [
            "https://cargo.test/ t",
            "https://netrc.test/simple Basic YTpi",
            "https://npm.test/own/ Bearer t",
            "https://old.test/ Basic YTpi",
            "https://pip.test/simple Basic YTpi",
            "https://uv.test/simple Basic YTpi",
            "https://yarn.test/ Basic YTpi",
        ];
        assert_eq!(Vec::from_iter(found.iter().filter(|it| it.contains(".test"))), expected);
    }
}
