//! Where recipes are read from: the binary, a folder, or a clone of a git repository.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::Result;
use tempfile::TempDir;

use crate::error::{refuse, unreadable};
use crate::lang::tr;
use crate::plan::paths;
use crate::{assets, limits, text};

pub enum Source {
    BuiltIn,
    Folder(PathBuf),
    Git {
        url: String,
        commit: String,
        clone: TempDir,
    },
}

impl Source {
    /// Opens a folder, taken from `base` if relative, or clones a git URL.
    pub fn open(location: &str, base: &Path) -> Result<Self> {
        let location = location.trim();
        let folder = base.join(location);
        let is_url = location
            .split('/')
            .next()
            .is_some_and(|start| start.contains(':'));
        let source = if is_url && !folder.exists() {
            Self::fetch(location)?
        } else {
            Self::Folder(
                folder
                    .canonicalize()
                    .map_err(|error| unreadable(location, error))?,
            )
        };
        if source
            .folder()
            .is_some_and(|folder| !folder.join("recipes").is_dir())
        {
            return Err(refuse(
                tr!(
                    "{} has no recipes/ folder",
                    "{} não tem uma pasta recipes/",
                    without_password(location)
                ),
                tr!(
                    "name the folder that holds recipes/ and templates/",
                    "indique a pasta que contém recipes/ e templates/"
                ),
            ));
        }
        Ok(source)
    }

    fn fetch(location: &str) -> Result<Self> {
        let url = without_password(location);
        let failed = |reason: String| {
            refuse(
                tr!(
                    "cannot clone {url}: {}",
                    "não foi possível clonar {url}: {}",
                    reason.replace(location, &url)
                ),
                tr!(
                    "check that `git clone` works for it",
                    "confira se `git clone` funciona com esse endereço"
                ),
            )
        };
        let clone = env::temp_dir().canonicalize().and_then(TempDir::new_in);
        let clone = clone.map_err(|error| failed(error.to_string()))?;
        let git = |arguments: &[&str]| {
            let mut command = Command::new("git");
            // Inside a git hook these point at the user's own repository.
            for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
                command.env_remove(name);
            }
            let output = command
                .args(arguments)
                .current_dir(&clone)
                .stdin(Stdio::null())
                .output();
            let output = output.map_err(|error| failed(format!("git: {error}")))?;
            let said = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
            if output.status.success() {
                Ok(said(&output.stdout))
            } else {
                Err(failed(said(&output.stderr)))
            }
        };
        git(&[
            "-c",
            "protocol.ext.allow=never",
            "clone",
            "--quiet",
            "--depth=1",
            "--",
            location,
            ".",
        ])?;
        let commit = git(&["rev-parse", "HEAD"])?;
        Ok(Self::Git { url, commit, clone })
    }

    /// What the lock of the app at `root` records: the location and the commit.
    pub fn origin(&self, root: &Path) -> (Option<String>, Option<String>) {
        match self {
            Self::BuiltIn => (None, None),
            Self::Folder(folder) => (
                Some(paths::relative(root, folder).display().to_string()),
                None,
            ),
            Self::Git { url, commit, .. } => (Some(url.clone()), Some(commit.clone())),
        }
    }

    pub fn names(&self) -> Result<Vec<String>> {
        let files: Vec<String> = match self.folder() {
            None => assets::under("recipes/")
                .map(|(file, _)| file.to_owned())
                .collect(),
            Some(folder) => fs::read_dir(folder.join("recipes"))
                .and_then(|entries| {
                    entries
                        .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
                        .collect()
                })
                .map_err(|error| unreadable("recipes/", error))?,
        };
        let names = files.iter().filter_map(|file| file.strip_suffix(".toml"));
        let mut names: Vec<String> = names
            .filter(|name| !name.starts_with('.'))
            .map(str::to_owned)
            .collect();
        names.sort();
        Ok(names)
    }

    /// Reads `recipes/…` or `templates/…`, with LF endings and no BOM.
    pub fn read(&self, path: &str) -> Result<Option<String>> {
        let plain = |text: &str| text::plain(text).into_owned();
        let Some(folder) = self.folder() else {
            return Ok(assets::get(path).map(plain));
        };
        let file = folder.join(path);
        if file
            .canonicalize()
            .is_ok_and(|real| !real.starts_with(folder))
        {
            return Err(refuse(
                tr!(
                    "{path} is a link to outside the recipes' folder",
                    "{path} é um link para fora da pasta das receitas"
                ),
                tr!("put the file itself there", "ponha ali o próprio arquivo"),
            ));
        }
        Ok(text::read(&file, path, limits::FILE_BYTES)?
            .as_deref()
            .map(plain))
    }

    /// Canonical.
    fn folder(&self) -> Option<&Path> {
        match self {
            Self::BuiltIn => None,
            Self::Folder(folder) => Some(folder),
            Self::Git { clone, .. } => Some(clone.path()),
        }
    }
}

/// The lock is committed, so a token in an http URL must not reach it.
fn without_password(url: &str) -> String {
    let Some((scheme, rest)) = url
        .split_once("://")
        .filter(|(scheme, _)| scheme.to_lowercase().starts_with("http"))
    else {
        return url.to_owned();
    };
    let authority = rest.split('/').next().unwrap_or(rest);
    format!(
        "{scheme}://{}",
        &rest[authority.rfind('@').map_or(0, |at| at + 1)..]
    )
}
