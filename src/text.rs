//! Lines of a file as its owner saved it, with LF or CRLF and perhaps a BOM.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::ops::Range;
use std::path::Path;

use anyhow::Result;

use crate::error::{refuse, unreadable};
use crate::lang::tr;
use crate::limits;

const BOM: &str = "\u{feff}";

/// Reads a file of at most `limit` bytes, which errors call `name`. `None` if there is none.
pub fn read(path: &Path, name: &str, limit: usize) -> Result<Option<String>> {
    let metadata = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        found => found.map_err(|error| unreadable(name, error))?,
    };
    if !metadata.is_file() {
        return Err(refuse(
            tr!("{name} is not a file", "{name} não é um arquivo"),
            tr!("move it out of the way", "tire-o do caminho"),
        ));
    }
    if metadata.len() > limit as u64 {
        return Err(limits::too_large(name, limit));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    File::open(path)
        .and_then(|file| file.take(limit as u64).read_to_end(&mut bytes))
        .map_err(|error| unreadable(name, error))?;
    let text = String::from_utf8(bytes).map_err(|_| {
        refuse(
            tr!("{name} is not UTF-8 text", "{name} não é texto em UTF-8"),
            tr!("save it as UTF-8", "salve-o como UTF-8"),
        )
    })?;
    // git, cargo and rustc would take it for one long line. Only the first line is looked at,
    // since a CR further on may be meant, as in the `Icon\r` of an ignore file.
    if text[..line_end(&text, 0)].trim_end().contains('\r') {
        return Err(refuse(
            tr!(
                "{name} ends its lines with CR alone",
                "{name} termina as linhas só com CR"
            ),
            tr!(
                "save it with LF or CRLF endings",
                "salve-o com finais de linha LF ou CRLF"
            ),
        ));
    }
    Ok(Some(text))
}

/// The text with LF endings and no BOM: the form in which files are compared.
pub fn plain(text: &str) -> Cow<'_, str> {
    match text.trim_start_matches(BOM) {
        text if text.contains('\r') => text.replace("\r\n", "\n").into(),
        text => text.into(),
    }
}

pub fn same(a: &str, b: &str) -> bool {
    a == b || plain(a) == plain(b)
}

/// Gives plain `text` the BOM and line endings of `model`.
pub fn styled_like(model: &str, text: &str) -> String {
    let bom = if model.starts_with(BOM) { BOM } else { "" };
    format!("{bom}{}", text.replace('\n', ending_at(model, 0)))
}

pub fn splice(text: &str, range: Range<usize>, new: &str) -> String {
    [&text[..range.start], new, &text[range.end..]].concat()
}

pub fn line_start(text: &str, offset: usize) -> usize {
    let first = text.len() - text.trim_start_matches(BOM).len();
    text[..offset].rfind('\n').map_or(first, |index| index + 1)
}

/// Where the line that holds `offset` stops, before its ending.
pub fn line_end(text: &str, offset: usize) -> usize {
    match text[offset..].find('\n') {
        Some(index) => text[..offset + index]
            .strip_suffix('\r')
            .map_or(offset + index, str::len),
        None => text.len(),
    }
}

/// The ending of the line that holds `offset`; for an unfinished last line, of the one before.
fn ending_at(text: &str, offset: usize) -> &'static str {
    let next = text[offset..].find('\n').map(|index| offset + index);
    match next.or_else(|| text.rfind('\n')) {
        Some(index) if text[..index].ends_with('\r') => "\r\n",
        _ => "\n",
    }
}

/// The blanks that open the line that holds `offset`.
pub fn indentation(text: &str, offset: usize) -> &str {
    let line = &text[line_start(text, offset)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

pub fn starts_line(text: &str, offset: usize) -> bool {
    text[line_start(text, offset)..offset].trim().is_empty()
}

/// Adds `lines` below the line that holds `offset`, ending as that line does.
pub fn insert_below(text: &str, offset: usize, lines: &str) -> String {
    let end = line_end(text, offset);
    let lines = format!("\n{lines}").replace('\n', ending_at(text, offset));
    splice(text, end..end, &lines)
}

/// Adds `lines` above the line that holds `offset`.
pub fn insert_above(text: &str, offset: usize, lines: &str) -> String {
    let start = line_start(text, offset);
    let lines = format!("{lines}\n").replace('\n', ending_at(text, offset));
    splice(text, start..start, &lines)
}

/// Takes out `range`: with its lines if it has them to itself, else with one space after it.
pub fn cut(text: &str, range: Range<usize>) -> String {
    let (start, end) = (line_start(text, range.start), line_end(text, range.end));
    if !starts_line(text, range.start) || !text[range.end..end].trim().is_empty() {
        let space = usize::from(text[range.end..].starts_with(' '));
        return splice(text, range.start..range.end + space, "");
    }
    match text[end..].find('\n') {
        Some(index) => splice(text, start..end + index + 1, ""),
        // The file had no final newline, and keeps having none.
        None if text[..start].ends_with('\n') => text[..line_end(text, start - 1)].to_owned(),
        None => text[..start].to_owned(),
    }
}
