//! The parts of a path from a repository's root, whose own folder is `""`.

/// A path's folder and name.
pub fn split(path: &str) -> (&str, &str) {
    // This runs many times for each file of a repository, and `rsplit_once` is slow to start.
    let slash = path.bytes().rposition(|byte| byte == b'/');
    slash.map_or(("", path), |at| (&path[..at], &path[at + 1..]))
}

pub fn folder(path: &str) -> &str {
    split(path).0
}

pub fn file_name(path: &str) -> &str {
    split(path).1
}

/// A file's name up to its first dot.
pub fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or_default()
}

pub fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// Where `path` leads from `folder`, unless that is outside the repository.
pub fn resolve(folder: &str, path: &str) -> Option<String> {
    if path.starts_with(['/', '~', '$']) {
        return None;
    }
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// The path that leads from `folder` to `target`.
pub fn relative(folder: &str, target: &str) -> String {
    let [from, to] = [folder, target].map(|path| Vec::from_iter(path.split_terminator('/')));
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let parts = [&vec![".."; from.len() - shared][..], &to[shared..]].concat();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

/// The names of the folders around a file, innermost first.
pub fn folder_names(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit('/').skip(1)
}

/// A file's folder, then each folder above it.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder(path)), |inner| (!inner.is_empty()).then(|| folder(inner)))
}

/// Whether `path` is `folder` or lies under it.
pub fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty()
        || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether a folder around the file has one of these names.
pub fn in_folder_named(path: &str, names: &[&str]) -> bool {
    folder_names(path).any(|folder| names.contains(&folder))
}

/// Whether the path contains one of `words` as a whole word, in any letter case.
pub fn has_word(path: &str, words: &[&str]) -> bool {
    path.split(['/', '.', '_', '-'])
        .any(|part| words.iter().any(|it| it.eq_ignore_ascii_case(part)))
}
