//! Notices changes to what the app is built from.
//!
//! It polls, which also works on the shared folders of containers and WSL, where no events come.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::cargo::Metadata;
use crate::plan::files_below;
use crate::plan::paths::{ENV, GENERATED};

/// A file's time, size and inode, or `None` while there is no such file.
type Stamp = Option<(SystemTime, u64, u64)>;

pub struct Watch {
    root: PathBuf,
    /// Folders in which any Rust file counts, a new one too: a package's root, and a name in it.
    folders: BTreeSet<(PathBuf, &'static str)>,
    files: BTreeSet<PathBuf>,
    seen: BTreeMap<PathBuf, Stamp>,
}

impl Watch {
    pub fn new(root: &Path) -> Self {
        let mut watch = Self {
            root: root.to_owned(),
            folders: ["app", "internal", "src"]
                .map(|name| (root.to_owned(), name))
                .into(),
            files: ["Cargo.toml", "build.rs", ENV]
                .map(|name| root.join(name))
                .into(),
            seen: BTreeMap::new(),
        };
        watch.seen = watch.look();
        watch
    }

    /// Also watches the workspace's other crates, before any build has said which are used.
    pub fn add_workspace(&mut self, metadata: &Metadata) {
        self.widen(|watch| {
            watch
                .files
                .insert(metadata.workspace_root.join("Cargo.toml"));
            for package in &metadata.packages {
                watch.files.insert(package.manifest_path.clone());
                let root = package.manifest_path.parent();
                watch
                    .folders
                    .extend(root.map(|root| (root.to_owned(), "src")));
            }
        });
    }

    /// Also watches what cargo says went into `program`, such as the files of `include_str!`.
    pub fn add_inputs_of(&mut self, program: &Path, metadata: &Metadata) {
        let rule = fs::read_to_string(program.with_extension("d")).unwrap_or_default();
        let inputs = rule
            .split_once(": ")
            .unwrap_or_default()
            .1
            .replace("\\ ", "\0");
        let inputs = inputs
            .split_whitespace()
            .map(|input| PathBuf::from(input.replace('\0', " ")));
        // What a build script writes changes with each build.
        let inputs = inputs.filter(|input| !input.starts_with(&metadata.target_directory));
        self.widen(|watch| watch.files.extend(inputs));
    }

    /// Whether anything changed since the last call.
    pub fn changed(&mut self) -> bool {
        let now = self.look();
        std::mem::replace(&mut self.seen, now) != self.seen
    }

    /// Starts to watch more, which is itself no change, and hides none.
    fn widen(&mut self, add: impl FnOnce(&mut Self)) {
        let before = self.look();
        add(self);
        for (path, stamp) in self.look() {
            if !before.contains_key(&path) {
                self.seen.entry(path).or_insert(stamp);
            }
        }
    }

    fn look(&self) -> BTreeMap<PathBuf, Stamp> {
        let sources = self.folders.iter().flat_map(|(root, name)| {
            // A folder that cannot be read is for the build to report.
            let files = files_below(root, name).unwrap_or_default();
            files
                .into_iter()
                .filter(|file| file.ends_with(".rs"))
                .map(|file| root.join(file))
        });
        let generated = self.root.join(GENERATED);
        let stamp = |path: &Path| {
            let file = fs::metadata(path).ok()?;
            Some((file.modified().ok()?, file.len(), file.ino()))
        };
        let paths = sources.chain(self.files.iter().cloned());
        let paths = paths.filter(|path| *path != generated);
        paths.map(|path| (path.clone(), stamp(&path))).collect()
    }
}
