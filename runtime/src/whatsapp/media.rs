//! Fetches the files that people send.

use std::time::Duration;

use axum::http::{Method, StatusCode};
use bytes::Bytes;
use reqwest::Response;
use url::Url;

use super::client::{harmless, not_answered, successful};
use super::{Client, Error, Media};
use crate::connections::Connection;
use crate::inbox::Json;
use crate::net::describe;

const META_DOMAINS: &[&str] = &["fbsbx.com", "facebook.com", "fbcdn.net", "whatsapp.net"];
const DOWNLOAD_TIMEOUT: Duration = Duration::from_mins(5);

/// A file on its way from Meta. It can reach 100 MB, so it is read a piece at a time.
#[derive(Debug)]
pub struct Download(Response);

impl Download {
    /// Its size in bytes, if Meta says.
    pub fn size(&self) -> Option<u64> {
        self.0.content_length()
    }

    /// The next piece, or `None` at the end.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Error> {
        let chunk = self.0.chunk().await;
        chunk.map_err(|error| Error::Unreachable(describe(error.into())))
    }

    /// The whole file, unless it is over `limit` bytes.
    pub async fn bytes(mut self, limit: usize) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            if bytes.len() + chunk.len() > limit {
                return Err(Error::Invalid(format!("the file is over {limit} bytes")));
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }
}

impl Client {
    /// Starts to fetch a message's file. The token goes only to Meta's hosts, or to the
    /// connection's own origin.
    pub async fn download(&self, media: &Media) -> Result<Download, Error> {
        let fetch = async {
            let (connection, number) = self.connect().await?;
            let mut response = self.fetch(&connection, &number, media).await?;
            // An address lasts five minutes, and a new one may work.
            if response.status() == StatusCode::NOT_FOUND {
                response = self.fetch(&connection, &number, media).await?;
            }
            successful(response).await
        };
        fetch.await.map(Download).map_err(harmless)
    }

    async fn fetch(
        &self,
        connection: &Connection,
        number: &str,
        media: &Media,
    ) -> Result<Response, Error> {
        let base = connection.base_url()?;
        let mut lookup = base.clone();
        if let Ok(mut path) = lookup.path_segments_mut() {
            path.pop().push(&media.id);
        }
        lookup
            .query_pairs_mut()
            .append_pair("phone_number_id", number);
        let request = connection.request(Method::GET, lookup.as_str())?;
        let answer = self.call(connection, request).await?;

        let url = Json::parse(&answer).unwrap_or_default().get("url").text();
        let url = url.and_then(|url| Url::parse(&url).ok());
        let url = url.filter(|url| url.origin() == base.origin() || is_metas(url));
        let url = url.ok_or_else(|| {
            Error::Invalid("the file's address is missing, or not on a host of Meta's".into())
        })?;
        let request = connection.request(Method::GET, url.as_str())?;
        let response = connection.send_trusting(request.timeout(DOWNLOAD_TIMEOUT), is_metas);
        response.await.map_err(not_answered)
    }
}

fn is_metas(url: &Url) -> bool {
    let host = url.domain().unwrap_or_default();
    let is_within = |domain: &&str| {
        let rest = host.strip_suffix(domain);
        rest.is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    url.scheme() == "https" && url.port().is_none() && META_DOMAINS.iter().any(is_within)
}

#[cfg(test)]
mod tests {
    use super::is_metas;

    #[test]
    fn only_metas_own_hosts_are_trusted_with_the_token() {
        let urls = [
            ("https://lookaside.fbsbx.com/attachments/?mid=1", true),
            ("https://MMG.WhatsApp.net:443/file", true),
            ("http://lookaside.fbsbx.com/file", false),
            ("https://lookaside.fbsbx.com:8443/file", false),
            ("https://notfbsbx.com/file", false),
            ("https://fbsbx.com.example.com/file", false),
            ("https://lookaside.fbsbx.com@example.com/file", false),
        ];
        for (url, trusted) in urls {
            assert_eq!(is_metas(&url.parse().unwrap()), trusted, "{url}");
        }
    }
}
