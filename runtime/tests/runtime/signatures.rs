//! Signing and verifying, and sealed secrets.

use axum::body::Body;
use axum::extract::Request;
use trilha::secret::Keys;
use trilha::signature::{Hash, HmacOptions, Scheme, SigningKey, sign, verify, verify_hmac};
use trilha::{Clock, Error, Secret, Timestamp};

const NOW: i64 = 1_800_000_000;
const BODY: &str = r#"{"type":"user.created","data":{"name":"Zoë"}}"#;

fn request(headers: &[(&str, &str)], body: impl Into<Body>) -> Request {
    let clock = Clock::frozen_at(Timestamp::from_second(NOW).unwrap());
    let request = Request::builder().extension(clock);
    let request = headers.iter().fold(request, |request, (name, value)| {
        request.header(*name, *value)
    });
    request.body(body.into()).unwrap()
}

fn signed_at(time: i64, body: &str) -> Request {
    let signature = sign("key", time, BODY.as_bytes()).unwrap();
    let headers = [
        ("X-Webhook-Timestamp", &*time.to_string()),
        ("X-Webhook-Signature", &signature),
    ];
    request(&headers, body.to_owned())
}

#[tokio::test]
async fn a_signature_holds_for_five_minutes_either_way() {
    for (skew, valid) in [
        (0, true),
        (300, true),
        (-300, true),
        (301, false),
        (-301, false),
    ] {
        let verified = verify(signed_at(NOW + skew, BODY), "key").await;
        assert_eq!(verified.ok(), valid.then(|| BODY.into()), "{skew}");
    }
}

#[tokio::test]
async fn every_failure_is_the_same_error() {
    let cases = [
        (signed_at(NOW, "{}"), "key"),
        (signed_at(NOW, BODY), "other"),
        (signed_at(NOW, BODY), ""),
        (signed_at(i64::MIN, BODY), "key"),
        (signed_at(NOW, &"x".repeat((1 << 20) + 1)), "key"),
        (request(&[], BODY), "key"),
    ];
    for (request, secret) in cases {
        assert!(matches!(
            verify(request, secret).await,
            Err(Error::Signature)
        ));
    }
}

#[tokio::test]
async fn a_pasted_secret_verifies_as_the_clean_one() {
    assert!(verify(signed_at(NOW, BODY), " key\r\n").await.is_ok());
}

/// The value is `printf '1800000000.{}' | openssl dgst -sha256 -hmac whsec_abc`.
#[test]
fn the_whole_text_of_the_secret_keys_the_signature() {
    let expected = "sha256=51e5e42bcc84109c5e180813c1ee066db05b382b041fd0fd817d502eec19cd81";
    assert_eq!(sign("whsec_abc", NOW, b"{}").unwrap(), expected);
}

/// The SHA-512 value is RFC 4231's second case.
#[tokio::test]
async fn verify_hmac_takes_a_header_a_prefix_a_hash_and_a_limit() {
    let body = "what do ya want for nothing?";
    let sha256 = "sha256=5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843";
    let sha512 = "164b7a7bfcf819e2e395fbe73b56e0a387bd64222e831fd610270cd7ea250554\
                  9758bf75c05a994a6d034f65f8f0e6fdcaeab1a34d4a6b4b636e070a38bce737";
    let both = || request(&[("x-hub-signature-256", sha256), ("x-mac", sha512)], body);
    let default = HmacOptions::default();
    let own = HmacOptions {
        header: "X-Mac",
        prefix: "",
        hash: Hash::Sha512,
        ..default
    };

    assert_eq!(verify_hmac(both(), "Jefe", default).await.unwrap(), body);
    assert_eq!(verify_hmac(both(), "Jefe", own).await.unwrap(), body);
    for options in [
        HmacOptions {
            limit: 27,
            ..default
        },
        HmacOptions {
            header: "x-other",
            ..default
        },
    ] {
        assert!(matches!(
            verify_hmac(both(), "Jefe", options).await,
            Err(Error::Signature)
        ));
    }
}

#[test]
fn standard_webhooks_signatures_match_the_official_library() {
    let (time, body) = (NOW.to_string(), BODY.as_bytes());
    let secret = Secret::new("whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=");
    let v1 = Scheme::STANDARD
        .sign(&secret, "msg_1", &time, body)
        .unwrap();
    assert_eq!(v1, "v1,/kH5bv/4/66vLeTwwL2zyvcLrLVHGYP5p4CR/WRUc4Q=");

    let key = Secret::new("whsk_ICEiIyQlJicoKSorLC0uLzAxMjM0NTY3ODk6Ozw9Pj8=");
    let key = SigningKey::parse(&key).unwrap();
    assert_eq!(
        key.public_key(),
        "whpk_Kay64UG8yvCyLhqU000LxzYeUm0L/hLIl5S8kyKWbdc="
    );
    let v2a = "v2a,IvY/dUS9GeUcs1oaL/UeLoP6Iz365lEmtjuhCayTBmurcBXh8XgQlmahpHcw4Pj00T85Nu2muF28bfQOFy+ABw==";
    assert_eq!(key.sign("ep_1", "msg_1", &time, body), v2a);
}

#[test]
fn a_sealed_secret_opens_only_for_its_owner_and_key() {
    let (keys, secret) = (Keys::new(&Secret::new("one"), None), Secret::new("hunter2"));
    let sealed = keys.seal("row", &secret);

    assert_eq!(keys.open("row", &sealed).unwrap().reveal(), "hunter2");
    assert!(keys.open("other row", &sealed).is_err());
    assert!(
        Keys::new(&Secret::new("two"), None)
            .open("row", &sealed)
            .is_err()
    );
    assert!(!sealed.0.windows(7).any(|bytes| bytes == b"hunter2"));
    assert!(!format!("{secret:?}").contains("hunter2"));
}
