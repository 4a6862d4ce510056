//! The recipes, templates and runtime source that `build.rs` put in the binary.

use std::sync::LazyLock;

use toml_edit::DocumentMut;

static FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));

/// Changes whenever the runtime's source does.
pub const RUNTIME_DIGEST: &str = env!("RUNTIME_DIGEST");

pub static RUNTIME_MANIFEST: LazyLock<DocumentMut> = LazyLock::new(|| {
    let source = get("templates/runtime/Cargo.toml.in").unwrap_or_default();
    source
        .parse()
        .expect("cargo has read the runtime's manifest")
});

pub fn get(path: &str) -> Option<&'static str> {
    let index = FILES.binary_search_by_key(&path, |(name, _)| name).ok()?;
    Some(FILES[index].1)
}

/// The files whose path starts with `prefix`, by the rest of their path.
pub fn under(prefix: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    FILES
        .iter()
        .filter_map(move |(path, text)| Some((path.strip_prefix(prefix)?, *text)))
}
