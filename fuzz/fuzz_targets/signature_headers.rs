//! No headers make a scheme panic or accept a forgery, and no signed body makes a provider panic.
//!
//! The input's lines are the signature, the time, the id and the body.

#![no_main]

use http::{HeaderMap, HeaderValue};
use trilha::inbox::{Incoming, Sample};
use trilha::providers::{GITHUB, SHOPIFY, SLACK, STANDARD, STRIPE};
use trilha::signature::Scheme;
use trilha::{Secret, Timestamp};

const SHARED: &str = "whsec_YSBzZWNyZXQgZm9yIHRoZSBmdXp6ZXI=";
const PUBLIC_KEY: &str = "whpk_Kay64UG8yvCyLhqU000LxzYeUm0L/hLIl5S8kyKWbdc= ep_1";
const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut lines = data.splitn(4, |byte| *byte == b'\n');
    let [signature, time, id, body] = [(); 4].map(|()| lines.next().unwrap_or_default());
    let providers = [GITHUB, SHOPIFY, SLACK, STANDARD, STRIPE];
    let schemes = providers.iter().map(|provider| provider.scheme);

    for scheme in schemes.chain([Scheme::TRILHA]) {
        let mut headers = HeaderMap::new();
        let sources = [Some(scheme.signature), scheme.timestamp, scheme.id];
        for (source, value) in sources.into_iter().zip([signature, time, id]) {
            if let (Some(source), Ok(value)) = (source, HeaderValue::from_bytes(value)) {
                headers.append(source.headers[0], value);
            }
        }
        for secret in [SHARED, PUBLIC_KEY].map(Secret::new) {
            assert!(scheme.verify(&secret, &headers, body, NOW).is_err());
        }
    }

    for provider in providers {
        let secret = Secret::new(SHARED);
        let sample = Sample::new("application/x-www-form-urlencoded", body.to_vec());
        let sample = sample.header("webhook-id", "msg_1");
        let Sample { headers, body } = sample.signed(&provider.scheme, &secret, NOW).unwrap();
        assert!(
            provider
                .scheme
                .verify(&secret, &headers, &body, NOW)
                .is_ok()
        );
        let _ = (provider.read)(&Incoming::new(headers, body));
    }
});
