//! The grammar of `skills`, `plugin` and `inspect`. The doc comments here are its `--help`.

use clap::{Args, Subcommand};

use crate::app::cli::Format;

#[derive(Debug, Subcommand)]
pub enum SkillsCommand {
    /// Install and pin every skill in a folder, a zip file or a git repository
    Add {
        /// A folder, a zip file, a git URL or owner/repo, the last two with optional @ref and #subdir
        source: String,
    },
    /// List the skills in effect
    List(Listing),
    /// Print a skill
    Show {
        /// The skill, as `skills list` names it
        name: String,
    },
    /// Check that no installed skill has changed since it was installed
    Verify,
    /// Remove an installed skill
    Remove {
        /// The skill, as `skills list` names it
        name: String,
    },
    /// Show which skills a request would get, and why
    Select {
        /// The request
        #[arg(required = true)]
        text: Vec<String>,
        /// A file that the work is in; may be repeated
        #[arg(long = "path", value_name = "FILE")]
        paths: Vec<String>,
        #[command(flatten)]
        output: Listing,
    },
}

#[derive(Debug, Subcommand)]
pub enum PluginCommand {
    /// Install, pin and enable a plugin. Its hooks and servers stay off until it is trusted
    Install {
        /// A folder, a zip file, a git URL or owner/repo, the last two with optional @ref and #subdir
        source: String,
    },
    /// List the plugins
    List(Listing),
    /// Show all that a plugin contains, with the commands that it would run
    Details {
        /// The plugin, as `plugin list` names it
        name: String,
        #[command(flatten)]
        output: Listing,
    },
    /// Fetch a plugin again, or all of them. One that changed must be trusted again
    Update {
        /// The plugin [default: all that are installed]
        name: Option<String>,
    },
    /// Load a plugin's skills, commands and critics
    Enable {
        /// The plugin, as `plugin list` names it
        name: String,
    },
    /// Keep a plugin installed, and use nothing of it
    Disable {
        /// The plugin, as `plugin list` names it
        name: String,
    },
    /// Let a plugin's hooks and servers run in the sandbox, for as long as it is unchanged
    Trust {
        /// The plugin, as `plugin list` names it
        name: String,
    },
    /// Turn a plugin's hooks and servers off again
    Untrust {
        /// The plugin, as `plugin list` names it
        name: String,
    },
    /// Remove a plugin
    Uninstall {
        /// The plugin, as `plugin list` names it
        name: String,
    },
    /// Check a plugin without installing it
    Validate {
        /// A folder, a zip file, a git URL or owner/repo, the last two with optional @ref and #subdir
        #[arg(default_value = ".")]
        source: String,
    },
}

#[derive(Debug, Args)]
pub struct Listing {
    /// How to print the result
    #[arg(long, default_value = "text")]
    format: Format,
    /// Short for --format json
    #[arg(long)]
    json: bool,
}

impl Listing {
    pub fn wants_json(&self) -> bool {
        self.json || self.format == Format::Json
    }
}
