//! Recipes: their manifests, where they come from, and what they render to.

mod catalogue;
mod containment;
mod kind;
mod manifest;
pub mod params;
mod render;
mod source;
mod templates;

use std::sync::Arc;

pub use catalogue::Catalogue;
pub use render::{Rendered, Target};
pub use source::Source;
pub use templates::Templates;

pub struct Recipe {
    pub name: String,
    pub manifest: manifest::Manifest,
    pub source: Arc<Source>,
    /// The manifest as written, for showing a fault at its line.
    text: String,
}
