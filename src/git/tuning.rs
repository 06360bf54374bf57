//! libgit2's process-wide options.

use std::sync::Once;

use git2::{ObjectType, opts};

/// How long a remote may stay silent. By default libgit2 waits for ever.
const TIMEOUT_MILLISECONDS: i32 = 120_000;

/// By default a folder of over a hundred entries or so is not cached, and is unpacked again for
/// each file that is read from it.
const LARGEST_CACHED_TREE: usize = 16 * 1024 * 1024;

/// Must be called before any repository is opened.
#[expect(unsafe_code)]
pub(super) fn apply() {
    static ONCE: Once = Once::new();
    // SAFETY: only repositories and their connections read these globals. Each comes from one of
    // `Repo`'s constructors, which all wait for `ONCE`.
    ONCE.call_once(|| unsafe {
        _ = opts::set_server_connect_timeout_in_milliseconds(TIMEOUT_MILLISECONDS);
        _ = opts::set_server_timeout_in_milliseconds(TIMEOUT_MILLISECONDS);
        _ = opts::set_cache_object_limit(ObjectType::Tree, LARGEST_CACHED_TREE);
    });
}
