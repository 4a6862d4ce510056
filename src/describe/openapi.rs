//! Has the app's own types write its OpenAPI document; the other half is the runtime's `openapi`.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::Result;
use tempfile::NamedTempFile;
use xxhash_rust::xxh64::xxh64;

use super::handlers::Handler;
use crate::app::App;
use crate::cargo::{self, Cargo};
use crate::error::{refuse, unreadable, unwritable};
use crate::lang::tr;
use crate::plan::paths::GENERATED;
use crate::routes::Table;
use crate::syntax::Rust;
use crate::terminal;

/// A test that names each of the app's endpoints, for the compiler to look into.
pub struct Probe {
    source: String,
    cargo: Cargo,
    is_library: bool,
}

impl Probe {
    pub fn of(app: &mut App) -> Result<Self> {
        let mut lines = String::new();
        for route in Table::discover(app)?
            .routes
            .iter()
            .filter(|route| !route.is_page)
        {
            let source = app.files.peek(&route.file)?.unwrap_or_default();
            let file = Rust::new(&route.file, &source).parse()?;
            for method in &route.methods {
                let Handler { doc, statuses } = Handler::read(&file, method);
                let (path, module) = (&route.path, &route.module);
                let statuses = Vec::from_iter(statuses);
                lines +=
                    &format!("    {method:?} {path:?} {doc:?} {statuses:?} {module}::{method};\n");
            }
        }
        Ok(Self {
            source: format!("trilha::openapi_routes! {{\n{lines}}}\n"),
            cargo: Cargo::of(app),
            is_library: app.package.library.is_some(),
        })
    }

    /// Builds and runs it, and gives the document.
    pub fn run(&self) -> Result<String> {
        let probe = self.save()?;
        let document = NamedTempFile::new().map_err(|error| unwritable("TMPDIR", error))?;
        let mut test = self.cargo.command("test");
        test.arg(if self.is_library { "--lib" } else { "--bins" })
            .args(["--features", "trilha/openapi", "trilha_openapi_"])
            .env("TRILHA_OPENAPI_PROBE", probe)
            .env("TRILHA_OPENAPI_OUTPUT", document.path());
        let output = test
            .stderr(Stdio::inherit())
            .output()
            .map_err(cargo::missing)?;
        let said = String::from_utf8_lossy(&output.stdout);
        if !output.status.success() {
            said.lines().for_each(terminal::aside);
            return Err(cargo::failed());
        }
        let text = fs::read_to_string(&document).map_err(|error| unreadable("TMPDIR", error))?;
        if text.is_empty() {
            return Err(refuse(
                tr!(
                    "{GENERATED} is no part of the crate",
                    "{GENERATED} não faz parte do crate"
                ),
                tr!(
                    "declare `mod trilha_gen;` in the crate's root",
                    "declare `mod trilha_gen;` na raiz do crate"
                ),
            ));
        }
        Ok(text)
    }

    /// Keeps it with the build's output, untouched while it is the same, so that cargo has no
    /// cause to build again.
    fn save(&self) -> Result<PathBuf> {
        let folder = self.cargo.metadata()?.target_directory.join("trilha");
        let app = xxh64(self.cargo.root.as_os_str().as_bytes(), 0);
        let path = folder.join(format!("openapi-{app:016x}.rs"));
        if fs::read(&path).ok().as_deref() != Some(self.source.as_bytes()) {
            write(&path, &self.source)?;
        }
        Ok(path)
    }
}

/// Writes a file that is the command's output, and so no part of a plan.
pub fn write(path: &Path, text: &str) -> Result<()> {
    (path.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| fs::write(path, text))
        .map_err(|error| unwritable(path.display(), error))
}
