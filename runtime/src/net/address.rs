//! Which addresses may be dialled. Nothing here touches the network.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::LazyLock;

use ipnet::IpNet;
use url::{Host, Url};

use crate::Error;
use crate::lang::phrase;

const URL_LIMIT: usize = 2048;

/// Cloud metadata services that sit inside the private ranges.
static METADATA: Ranges = LazyLock::new(|| ranges("100.100.100.200/32 fd00:ec2::254/128"));
static PRIVATE: Ranges = LazyLock::new(|| {
    ranges("127.0.0.0/8 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 ::1/128 fc00::/7")
});
static RESERVED: Ranges = LazyLock::new(|| {
    ranges(
        "0.0.0.0/8 169.254.0.0/16 192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 198.18.0.0/15 \
         198.51.100.0/24 203.0.113.0/24 224.0.0.0/4 240.0.0.0/4 \
         ::/8 100::/64 2001::/23 2001:db8::/32 2002::/16 3fff::/20 5f00::/16 64:ff9b:1::/48 \
         fe80::/10 fec0::/10 ff00::/8",
    )
});
/// IPv6 addresses that lead to the IPv4 address in their last 32 bits.
static HOLDS_IPV4: Ranges = LazyLock::new(|| ranges("::ffff:0:0/96 64:ff9b::/96"));

type Ranges = LazyLock<Vec<IpNet>>;

fn ranges(list: &str) -> Vec<IpNet> {
    let parse = |range: &str| range.parse().expect("the lists above are well-formed");
    list.split_whitespace().map(parse).collect()
}

/// Reads a URL as people paste it.
pub fn parse_url(text: &str) -> Result<Url, Error> {
    if text.len() > URL_LIMIT {
        return Err(Error::Invalid(phrase!(
            "the address is longer than {URL_LIMIT} characters",
            "o endereço tem mais de {URL_LIMIT} caracteres"
        )));
    }
    let url = Url::parse(text.trim()).ok().filter(Url::has_host);
    url.ok_or_else(|| {
        Error::Invalid(phrase!(
            "the address is not a URL, such as https://example.com/hook",
            "o endereço não é uma URL, como https://example.com/hook"
        ))
    })
}

/// Where an address leads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// The internet.
    Public,
    /// This machine or its network.
    Private,
    /// Link-local, metadata, unspecified, multicast or reserved: never dialled.
    Forbidden,
}

/// Classifies an address.
pub fn reach(address: IpAddr) -> Reach {
    let within = |ranges: &Ranges| ranges.iter().any(|range| range.contains(&address));
    match address {
        IpAddr::V6(v6) if within(&HOLDS_IPV4) => reach(Ipv4Addr::from(v6.to_bits() as u32).into()),
        _ if within(&METADATA) => Reach::Forbidden,
        _ if within(&PRIVATE) => Reach::Private,
        _ if within(&RESERVED) => Reach::Forbidden,
        _ => Reach::Public,
    }
}

/// What a client may dial besides public addresses over https. The default is nothing.
#[derive(Debug, Clone, Copy, Default)]
pub struct Policy {
    /// Plain http.
    pub allow_http: bool,
    /// Loopback and private ranges.
    pub allow_private: bool,
}

impl Policy {
    /// Checks a URL's scheme and, if its host is a literal address, that too.
    pub fn check_url(&self, url: &Url) -> Result<(), Error> {
        if url.scheme() != "https" && !(url.scheme() == "http" && self.allow_http) {
            return Err(Error::Invalid(phrase!(
                "the address must start with https://",
                "o endereço precisa começar com https://"
            )));
        }
        match url.host() {
            Some(Host::Ipv4(address)) => self.check_addresses(&[address.into()]),
            Some(Host::Ipv6(address)) => self.check_addresses(&[address.into()]),
            _ => Ok(()),
        }
    }

    /// Checks all that a name resolves to: with one bad address, the name's owner would choose.
    pub fn check_addresses(&self, addresses: &[IpAddr]) -> Result<(), Error> {
        let refused = addresses.iter().any(|address| match reach(*address) {
            Reach::Public => false,
            Reach::Private => !self.allow_private,
            Reach::Forbidden => true,
        });
        // Which address is not said: a tenant could map the internal network with it.
        if refused {
            return Err(Error::Invalid(phrase!(
                "the host leads to an address that is not public",
                "o host leva a um endereço que não é público"
            )));
        }
        Ok(())
    }
}
