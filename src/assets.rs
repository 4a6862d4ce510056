//! The recipes, templates and runtime source that `build.rs` put in the binary.

static FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));

/// Changes whenever the runtime's source does.
pub const RUNTIME_DIGEST: &str = env!("RUNTIME_DIGEST");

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
