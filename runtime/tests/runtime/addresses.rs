//! The address check, as a pure function: nothing here can dial.

use trilha::net::{Policy, Reach, parse_url, reach};

const PROD: Policy = Policy {
    allow_http: false,
    allow_private: false,
};
const DEV: Policy = Policy {
    allow_http: true,
    allow_private: true,
};

fn assert_reach(expected: Reach, addresses: &str) {
    for address in addresses.split_whitespace() {
        assert_eq!(reach(address.parse().unwrap()), expected, "{address}");
    }
}

fn allows(policy: Policy, url: &str) -> bool {
    parse_url(url)
        .and_then(|url| policy.check_url(&url))
        .is_ok()
}

#[test]
fn addresses_next_to_the_closed_ranges_are_public() {
    assert_reach(
        Reach::Public,
        "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 \
         169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.0.1.1 192.167.255.255 \
         192.169.0.0 198.17.255.255 198.20.0.0 223.255.255.255 2001:200::1 2003::1 2606:4700::1 \
         ::ffff:11.0.0.1 64:ff9b::b00:1",
    );
}

#[test]
fn loopback_and_private_ranges_are_private() {
    assert_reach(
        Reach::Private,
        "127.0.0.1 127.255.255.255 10.0.0.0 172.16.0.0 172.31.255.255 192.168.1.1 100.64.0.0 \
         100.127.255.255 ::1 fc00::1 fdff::1 ::ffff:127.0.0.1 64:ff9b::a00:1",
    );
}

#[test]
fn metadata_and_reserved_addresses_are_never_allowed() {
    assert_reach(
        Reach::Forbidden,
        "169.254.169.254 100.100.100.200 fd00:ec2::254 0.0.0.0 0.1.2.3 192.0.0.8 192.0.2.1 \
         192.88.99.1 198.18.0.1 198.19.255.255 198.51.100.1 203.0.113.1 224.0.0.1 255.255.255.255 \
         :: ::2 ::127.0.0.1 100::1 2001::1 2001:1ff::1 2001:db8::1 2002:7f00:1::1 3fff::1 5f00::1 \
         64:ff9b:1::1 fe80::1 fec0::1 ff02::1 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe \
         ::ffff:100.100.100.200",
    );
}

#[test]
fn an_address_is_judged_however_it_is_spelled() {
    for host in [
        "127.1",
        "2130706433",
        "0x7f.0.0.1",
        "0177.0.0.1",
        "[::ffff:7f00:1]",
        "127.0.0.1.",
        "example.com@127.0.0.1",
    ] {
        assert!(!allows(PROD, &format!("https://{host}/")), "{host}");
        assert!(allows(DEV, &format!("https://{host}/")), "{host}");
    }
    assert!(!allows(DEV, "http://0xa9fea9fe/"));
}

#[test]
fn only_https_is_allowed_and_http_in_dev() {
    assert!(allows(PROD, " HTTPS://Example.com/hook\n"));
    assert!(!allows(PROD, "http://example.com/") && allows(DEV, "http://example.com/"));
    for url in [
        "ftp://example.com/",
        "file:///etc/passwd",
        "example.com/hook",
        "localhost:4000",
        "",
    ] {
        assert!(!allows(DEV, url), "{url}");
    }
}

#[test]
fn one_bad_address_among_good_ones_refuses_the_name() {
    let [good, bad] = ["11.0.0.1", "127.0.0.1"].map(|address| address.parse().unwrap());
    assert!(PROD.check_addresses(&[good]).is_ok());
    assert!(PROD.check_addresses(&[good, bad]).is_err());
    assert!(PROD.check_addresses(&[bad, good]).is_err());
}
