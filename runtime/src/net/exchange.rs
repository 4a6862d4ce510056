//! What both clients share: their settings, and the reading of answers and failures.

use std::sync::Arc;
use std::time::Duration;

use rustls::crypto::CryptoProvider;

use crate::Error;

pub(super) const USER_AGENT: &str = "Trilha";
pub(super) const IDLE_TIMEOUT: Duration = Duration::from_secs(20);

/// The cryptography of TLS: ring, unless the app has installed another, which serves as well.
pub(super) fn tls_provider() -> Arc<CryptoProvider> {
    #[expect(
        deprecated,
        reason = "the other provider, aws-lc, is a long C build in every app"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Arc::clone(CryptoProvider::get_default().expect("one is installed now"))
}

/// Appends the first `limit` bytes of an answer's body to `start`, and leaves the rest unread.
#[cfg(any(feature = "webhooks", feature = "whatsapp"))]
pub(crate) async fn read_start(
    mut body: impl http_body_util::BodyExt<Data = bytes::Bytes, Error: Into<crate::error::BoxError>>
    + Unpin,
    limit: usize,
    start: &mut Vec<u8>,
) -> Result<(), Error> {
    while start.len() < limit
        && let Some(frame) = body.frame().await
    {
        let chunk = frame.map_err(Error::other)?.into_data().unwrap_or_default();
        start.extend_from_slice(&chunk[..chunk.len().min(limit - start.len())]);
    }
    Ok(())
}

/// The root cause of a failed request, such as "Connection refused".
pub(crate) fn describe(error: Error) -> String {
    match error {
        Error::Other(error) => root_cause(&*error).to_string(),
        error => error.to_string(),
    }
}

pub(super) fn root_cause<'e>(
    error: &'e (dyn std::error::Error + 'static),
) -> &'e (dyn std::error::Error + 'static) {
    error.source().map_or(error, root_cause)
}
