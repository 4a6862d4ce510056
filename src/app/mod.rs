//! The user's app: where it is, its lock, and a view of its files.

pub mod lock;
pub mod package;
pub mod workspace;

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::error::{refuse, unreadable};
use crate::lang::{self, tr};
use crate::plan::paths::LOCK;
use crate::plan::{self, Access, Draft, Hold};
use lock::Lock;
use package::Package;

pub struct App {
    pub files: Draft,
    pub lock: Lock,
    pub package: Package,
    /// `None` while the app's folder does not exist.
    pub hold: Option<Hold>,
}

impl App {
    /// Opens the app that the current folder is in, keeping other `trilha`s out until dropped.
    pub fn find(access: Access) -> Result<Self> {
        Self::search(access)?.ok_or_else(|| {
            refuse(
                tr!(
                    "this folder is not inside a Trilha app",
                    "esta pasta não está dentro de um app Trilha"
                ),
                tr!(
                    "make one with `trilha new NAME`, or adopt an axum crate with `trilha init`",
                    "crie um com `trilha new NOME`, ou adote um crate axum com `trilha init`"
                ),
            )
        })
    }

    pub fn search(access: Access) -> Result<Option<Self>> {
        let is_app = |folder: &&Path| {
            folder.join(LOCK).exists() || folder.join(plan::JOURNAL_FOLDER).exists()
        };
        match current_folder()?.ancestors().find(is_app) {
            Some(root) => Self::open(root, access),
            None => Ok(None),
        }
    }

    /// `None` if `root` has no lock, as when an interrupted `new` or `init` has just been undone.
    fn open(root: &Path, access: Access) -> Result<Option<Self>> {
        let hold = Some(Hold::take(root, access)?);
        let mut files = Draft::new(root.to_owned());
        let Some(source) = files.read(LOCK)? else {
            return Ok(None);
        };
        let lock = Lock::parse(&source)?;
        lang::prefer(lock.language());
        let package = Package::read(&mut files)?;
        Ok(Some(Self {
            files,
            lock,
            package,
            hold,
        }))
    }
}

pub fn current_folder() -> Result<PathBuf> {
    env::current_dir().map_err(|error| unreadable(".", error))
}
