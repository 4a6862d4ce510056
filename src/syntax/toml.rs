//! Parses TOML.

use std::ops::Range;

use anyhow::Result;
use serde::de::DeserializeOwned;
use toml_edit::Document;

use crate::error;

pub fn toml(path: &str, source: &str) -> Result<Document<String>> {
    Document::parse(source.to_owned())
        .map_err(|error| fault(path, source, error.span(), error.message()))
}

pub fn deserialize<T: DeserializeOwned>(
    path: &str,
    source: &str,
    document: Document<String>,
) -> Result<T> {
    toml_edit::de::from_document(document)
        .map_err(|error| fault(path, source, error.span(), error.message()))
}

fn fault(path: &str, source: &str, span: Option<Range<usize>>, message: &str) -> anyhow::Error {
    error::at(
        path,
        source,
        span.map_or(0, |span| span.start),
        message.trim(),
    )
}
