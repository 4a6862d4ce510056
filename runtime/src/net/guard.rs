//! The address check, on what a name resolves to.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use url::Url;

use super::Policy;
use crate::lang::phrase;
use crate::{Error, Resolver};

const LOOKUP_TIMEOUT: Duration = Duration::from_secs(10);

/// Holds a client to its [`Policy`].
#[derive(Clone)]
pub struct Guard {
    /// What may be dialled.
    pub policy: Policy,
    /// What looks names up.
    pub resolver: Arc<dyn Resolver>,
}

impl Guard {
    /// Runs the whole address check on `url`, dialling nothing.
    pub async fn check(&self, url: &Url) -> Result<(), Error> {
        self.policy.check_url(url)?;
        match url.domain() {
            Some(host) => self.addresses(host).await.map(drop),
            None => Ok(()),
        }
    }

    /// The part of the check that dialling does not make by itself: a client asks
    /// [`addresses`](Self::addresses) neither about a literal address nor about a name that it
    /// hands to a proxy.
    pub(super) async fn admit(&self, url: &Url, proxied: bool) -> Result<(), Error> {
        if proxied {
            self.check(url).await
        } else {
            self.policy.check_url(url)
        }
    }

    /// The addresses of `host`, if all of them may be dialled.
    pub(super) async fn addresses(&self, host: &str) -> Result<Vec<IpAddr>, Error> {
        match tokio::time::timeout(LOOKUP_TIMEOUT, self.resolver.resolve(host)).await {
            Ok(Ok(addresses)) if !addresses.is_empty() => {
                self.policy.check_addresses(&addresses)?;
                Ok(addresses)
            }
            _ => Err(Error::Invalid(phrase!(
                "the name {host} does not resolve",
                "o nome {host} não foi encontrado no DNS"
            ))),
        }
    }
}
