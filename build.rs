//! Builds `recipes/`, their pages and `templates/`, the runtime's source among them, into the binary.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use walkdir::WalkDir;
use xxhash_rust::xxh64::Xxh64;

fn main() -> Result<(), Box<dyn Error>> {
    if !Path::new("templates/runtime/src").is_dir() {
        println!(
            "cargo::error=templates/runtime/src must be a symbolic link to runtime/src, and this \
             checkout has a plain file there; clone with `git clone -c core.symlinks=true`"
        );
        return Ok(());
    }

    let mut paths = Vec::new();
    for folder in ["docs/recipes", "recipes", "templates"] {
        println!("cargo::rerun-if-changed={folder}");
        for entry in WalkDir::new(folder).follow_links(true) {
            let entry = entry?;
            let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            if entry.file_type().is_file() && !hidden {
                paths.push(entry.path().display().to_string());
            }
        }
    }
    paths.sort();

    let mut table = String::new();
    let mut runtime = Xxh64::new(0);
    for path in &paths {
        table += &format!(
            "({path:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))),\n"
        );
        if path.starts_with("templates/runtime/") {
            runtime.update(path.as_bytes());
            runtime.update(fs::read_to_string(path)?.replace("\r\n", "\n").as_bytes());
        }
    }
    println!("cargo::rustc-env=RUNTIME_DIGEST={:016x}", runtime.digest());
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("assets.rs"), format!("&[\n{table}]"))?;
    Ok(())
}
