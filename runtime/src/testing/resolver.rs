//! A resolver that asks nobody.

use std::collections::HashMap;
use std::io;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;

use crate::Resolver;

/// Resolves `localhost`, and the names that it has been told. Clones share their names.
#[derive(Debug, Clone, Default)]
pub struct FakeResolver(Arc<Mutex<HashMap<String, Vec<IpAddr>>>>);

impl FakeResolver {
    /// From now on `host` has these addresses; with none, it does not resolve.
    pub fn set(&self, host: &str, addresses: &[&str]) {
        let parse = |text: &&str| text.parse().expect("an IP address");
        let addresses = addresses.iter().map(parse).collect();
        let mut names = self.0.lock().expect("never poisoned");
        names.insert(host.to_owned(), addresses);
    }
}

#[async_trait]
impl Resolver for FakeResolver {
    async fn resolve(&self, host: &str) -> io::Result<Vec<IpAddr>> {
        let known = self.0.lock().expect("never poisoned").get(host).cloned();
        let localhost = (host == "localhost").then(|| vec![[127, 0, 0, 1].into()]);
        known.or(localhost).ok_or(io::ErrorKind::NotFound.into())
    }
}
