//! Bodies as bytes: reading one within a limit, and the room that it takes.

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use futures_util::StreamExt;

use crate::Error;
use crate::lang::phrase;

/// What a body may take with no share of a memory budget, so that ordinary events never wait behind
/// large ones.
#[cfg(any(feature = "webhooks-api", feature = "receiving"))]
pub(crate) const UNCHARGED: usize = 64 * 1024;

/// Reads a body of at most `limit` bytes into one buffer. One that announces more is refused unread.
pub(crate) async fn read(body: Body, limit: usize) -> Result<Bytes, Error> {
    let announced = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
    if announced > limit {
        return Err(Error::TooLarge { limit });
    }
    let (mut chunks, mut bytes) = (body.into_data_stream(), buffer(announced));
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|_| cut_short())?;
        if bytes.len() + chunk.len() > limit {
            return Err(Error::TooLarge { limit });
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes.into())
}

pub(crate) fn cut_short() -> Error {
    Error::Malformed(phrase!(
        "the body did not arrive whole, or in time",
        "o corpo não chegou inteiro, ou a tempo"
    ))
}

/// An empty buffer for a body of `size` bytes.
///
/// A large one reserves over 32 MiB, of which only the pages that are written take memory. glibc
/// gives a block of that size back when it is freed, but keeps smaller ones, apart for each thread.
pub(crate) fn buffer(size: usize) -> Vec<u8> {
    Vec::with_capacity(if size > 1 << 20 {
        size.max(33 << 20)
    } else {
        size
    })
}

/// A byte order mark is no part of a JSON text, and breaks most parsers.
pub(crate) fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}
