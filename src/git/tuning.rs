//! libgit2's process-wide options and transports.

use std::sync::Once;

use git2::{ObjectType, opts};

use super::transport;

/// The time limit for `git://` remotes, which libgit2 reaches by itself. By default it has none.
const TIMEOUT_MILLISECONDS: i32 = transport::MAX_SILENCE.as_millis() as i32;

/// By default a folder of over a hundred entries or so is not cached, and is unpacked again for
/// each file that is read from it.
const LARGEST_CACHED_TREE: usize = 16 * 1024 * 1024;

/// A walk through a long history reads each tree once, and would fill the default of 256 MiB.
const CACHE_BYTES: isize = 32 * 1024 * 1024;

/// This must be called before any repository is opened.
#[expect(unsafe_code)]
pub(super) fn apply() {
    static ONCE: Once = Once::new();
    // SAFETY: only repositories and their connections read these globals. Each comes from one of
    // `Repo`'s constructors, which all wait for `ONCE`.
    ONCE.call_once(|| unsafe {
        _ = opts::set_server_connect_timeout_in_milliseconds(TIMEOUT_MILLISECONDS);
        _ = opts::set_server_timeout_in_milliseconds(TIMEOUT_MILLISECONDS);
        _ = opts::set_cache_object_limit(ObjectType::Tree, LARGEST_CACHED_TREE);
        _ = opts::set_cache_max_size(CACHE_BYTES);
        // As in git, an object is hashed when it arrives, and not again each time that it is read.
        opts::strict_hash_verification(false);
        _ = opts::set_extensions(&["partialclone"]);
        for scheme in ["http", "https"] {
            git2::transport::register(scheme, transport::open)
                .expect("a scheme is registered once");
        }
    });
}
