//! Finds Go modules and sets them up.

use super::Go;
use crate::languages::{
    listing::Listing,
    packages::{Layout, Packages, Project, Setup},
    paths::file_name,
    shell::in_folder,
};

const INPUTS: [&str; 4] = ["go.mod", "go.sum", "go.work", "go.work.sum"];

const LAYOUT: Layout = Layout {
    manifests: &["go.mod"],
    variables: &[("GOFLAGS", "-modcacherw -buildvcs=false")],
    offline: &[("GOPROXY", "off")],
    stores: &[("GOMODCACHE", "go-modules")],
    outputs: &[("GOCACHE", "go")],
    ..Layout::EMPTY
};

impl Packages for Go {
    fn name(&self) -> &'static str {
        "go"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["go", "gotestsum"]
    }

    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    /// Nested modules count too, since `./...` stops at them.
    fn folders(&self, listing: &Listing) -> Vec<String> {
        listing.folders_with("", &["go.mod"])
    }

    fn declared_installs(&self, listing: &Listing, project: &Project) -> Vec<String> {
        let has = |name| listing.has(&project.folder, name);
        let downloads = has("go.sum") && !has("vendor/modules.txt");
        Vec::from_iter(downloads.then(|| "go mod download".to_owned()))
    }

    fn set_up(&self, listing: &Listing, project: &Project, _: &[String], setup: &mut Setup) {
        setup.reads(listing, "", |path| INPUTS.contains(&file_name(path)));
        // Go compiles even its standard library on first use. Its cache is keyed by content, so
        // what this tree leaves there is never mistaken for another tree's output.
        setup.install(&project.folder, "go test -exec=true ./... || true");
    }

    fn lock_steps(&self, listing: &Listing, folder: &str, name: &str) -> Option<Vec<String>> {
        let is_lock = name == "go.sum" && listing.has(folder, "go.mod");
        is_lock.then(|| vec![in_folder(folder, "go mod tidy")])
    }
}
