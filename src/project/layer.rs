//! The result of one set-up, kept in a folder that several processes may share.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

/// Installed tools cannot be moved, so a layer is built where it stays, and is marked when it is
/// finished.
#[derive(Debug, Clone)]
pub(super) struct Layer(PathBuf);

/// An exclusive lock on a layer. Only its holder may check whether the layer is finished, or build
/// it.
pub(super) struct LayerLock {
    layer: Layer,
    _lock: File,
}

impl Layer {
    pub fn create(path: PathBuf) -> io::Result<Self> {
        let layer = Self(path);
        fs::create_dir_all(layer.prefix())?;
        fs::create_dir_all(layer.tree())?;
        Ok(layer)
    }

    /// Waits for any thread or process that is building the layer at `path`.
    pub fn lock(path: PathBuf) -> io::Result<LayerLock> {
        let lock = File::create(path.with_extension("lock"))?;
        lock.lock()?;
        Ok(LayerLock { layer: Self(path), _lock: lock })
    }

    /// Removes the layers in `folder` that have gone unused for `lifetime`.
    pub fn prune(folder: &Path, lifetime: Duration) -> io::Result<()> {
        for entry in fs::read_dir(folder)? {
            let layer = Self(entry?.path());
            if layer.is_stale(lifetime)
                && Self::lock(layer.0.clone()).and_then(|it| it.remove_stale(lifetime)).is_err()
            {
                tracing::warn!(path = %layer.0.display(), "cannot remove an unused environment");
            }
        }
        Ok(())
    }

    /// Tools and downloads, which checkouts share.
    pub fn prefix(&self) -> PathBuf {
        self.0.join("prefix")
    }

    /// What set-up added to its checkout, such as `node_modules`.
    pub fn tree(&self) -> PathBuf {
        self.0.join("tree")
    }

    /// Installed and compiled dependencies, of which each checkout gets a copy.
    pub fn build(&self) -> PathBuf {
        self.0.join("build")
    }

    pub fn place(&self) -> io::Result<BuildPlace> {
        Ok(serde_json::from_slice(&fs::read(self.0.join("origin.json"))?)?)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    fn mark(&self) -> PathBuf {
        self.0.join("whole")
    }

    fn is_stale(&self, lifetime: Duration) -> bool {
        let used = self.mark().metadata().and_then(|mark| mark.modified());
        used.is_ok_and(|used| used.elapsed().is_ok_and(|idle| idle > lifetime))
    }
}

impl LayerLock {
    /// The layer, if it has been built. Calling this marks the layer as used.
    pub fn finished(&self) -> Option<Layer> {
        let mark = File::options().write(true).open(self.layer.mark()).ok()?;
        mark.set_modified(SystemTime::now()).ok()?;
        Some(self.layer.clone())
    }

    /// Makes an empty layer, in place of whatever an interrupted build left.
    pub fn begin(&self) -> io::Result<Layer> {
        self.discard()?;
        Layer::create(self.layer.0.clone())
    }

    pub fn finish(self, place: &BuildPlace) -> io::Result<Layer> {
        fs::write(self.layer.0.join("origin.json"), serde_json::to_vec(place)?)?;
        File::create(self.layer.mark())?;
        Ok(self.layer)
    }

    pub fn discard(&self) -> io::Result<()> {
        match fs::remove_dir_all(&self.layer.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result,
        }
    }

    fn remove_stale(self, lifetime: Duration) -> io::Result<()> {
        if self.layer.is_stale(lifetime) {
            fs::remove_file(self.layer.mark())?;
            self.discard()?;
        }
        Ok(())
    }
}

/// Where a layer was built. Launchers and editable installs contain that path, so each copy has it
/// replaced with its own.
#[derive(Serialize, Deserialize)]
pub(super) struct BuildPlace {
    pub checkout: PathBuf,
    pub build: PathBuf,
    /// The text files that name one of those two folders.
    pub naming_files: BTreeSet<PathBuf>,
}

impl BuildPlace {
    /// A step of set-up that prints the files which name the place.
    pub const SEARCH: &str =
        r#"grep -r -l -I -F -e "$PWD" -e "$ATLASBOT_BUILD" "$PWD" "$ATLASBOT_BUILD""#;

    pub fn new(checkout: &Path, build: &Path, found: &str) -> Self {
        let naming_files = found.lines().map(PathBuf::from).collect();
        Self { checkout: checkout.to_owned(), build: build.to_owned(), naming_files }
    }
}
