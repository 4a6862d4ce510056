//! Changing secrets: a subscription's, and the app's own.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use ring::{digest, signature};
use trilha::signature::verify;
use trilha::testing::{Received, Receiver};
use trilha::webhook::{Credentials, NewSubscription, Options, Overlap, Signing};

use super::{Sender, admin, secret, site};
use crate::support::Database;

async fn next_delivery(sender: &Sender, receiver: &Receiver) -> Received {
    sender.emit_and_settle(1).await;
    receiver.received().pop().unwrap()
}

/// Whether both schemes accept `got`, at the sender's time. They must agree.
async fn verifies(sender: &Sender, got: &Received, credentials: &Credentials) -> bool {
    let mut request = got.request();
    request
        .extensions_mut()
        .insert(sender.app().clock().clone());
    let own = verify(request, secret(credentials)).await.is_ok();
    let standard = standardwebhooks::Webhook::new(secret(credentials)).unwrap();
    let time = got.header("webhook-timestamp").parse().unwrap();
    let expected = standard
        .sign(got.header("webhook-id"), time, &got.body)
        .unwrap();
    assert_eq!(
        got.header("webhook-signature")
            .split(' ')
            .any(|item| item == expected),
        own
    );
    own
}

on_every_engine!(the_old_secret_signs_beside_the_new_one_for_a_day);
async fn the_old_secret_signs_beside_the_new_one_for_a_day(db: &Database) {
    let (sender, receiver, old) = Sender::subscribed(db).await;
    let new = sender
        .hooks
        .rotate(&admin(), &old.id, Overlap::Day)
        .await
        .unwrap();

    sender.advance(Duration::from_mins(24 * 60 - 1)).await;
    let got = next_delivery(&sender, &receiver).await;
    assert!(verifies(&sender, &got, &old).await && verifies(&sender, &got, &new).await);
    let time = got.header("x-webhook-timestamp").parse().unwrap();
    let sign = |credentials| trilha::signature::sign(secret(credentials), time, &got.body).unwrap();
    assert_eq!(got.header("x-webhook-signature"), sign(&old));
    assert_eq!(got.header("x-webhook-signature-next"), sign(&new));

    sender.advance(Duration::from_mins(1)).await;
    let got = next_delivery(&sender, &receiver).await;
    assert!(!verifies(&sender, &got, &old).await && verifies(&sender, &got, &new).await);
    assert_eq!(got.header("x-webhook-signature-next"), "");
    sender.stop().await;
}

on_every_engine!(a_leaked_secret_can_be_stopped_at_once);
async fn a_leaked_secret_can_be_stopped_at_once(db: &Database) {
    let (sender, receiver, first) = Sender::subscribed(db).await;
    let second = sender
        .hooks
        .rotate(&admin(), &first.id, Overlap::None)
        .await
        .unwrap();
    let got = next_delivery(&sender, &receiver).await;
    assert!(!verifies(&sender, &got, &first).await && verifies(&sender, &got, &second).await);

    let third = sender
        .hooks
        .rotate(&admin(), &first.id, Overlap::Day)
        .await
        .unwrap();
    sender.hooks.end_overlap(&admin(), &first.id).await.unwrap();
    let got = next_delivery(&sender, &receiver).await;
    assert!(!verifies(&sender, &got, &second).await && verifies(&sender, &got, &third).await);
    sender.stop().await;
}

/// What a receiver of `v2a` does.
fn public_key_accepts(credentials: &Credentials, got: &Received) -> bool {
    let key = BASE64_STANDARD.decode(&credentials.public_key.as_ref().unwrap()["whpk_".len()..]);
    let key = signature::UnparsedPublicKey::new(&signature::ED25519, key.unwrap());
    let head = format!(
        "{}.{}.{}.",
        credentials.id,
        got.header("webhook-id"),
        got.header("webhook-timestamp")
    );
    let signed = digest::digest(&digest::SHA256, &[head.as_bytes(), &got.body].concat());
    let mut items = got
        .header("webhook-signature")
        .split(' ')
        .filter_map(|item| item.strip_prefix("v2a,"));
    items.any(|item| {
        key.verify(signed.as_ref(), &BASE64_STANDARD.decode(item).unwrap())
            .is_ok()
    })
}

on_every_engine!(an_ed25519_subscription_gives_out_only_its_public_key);
async fn an_ed25519_subscription_gives_out_only_its_public_key(db: &Database) {
    let sender = Sender::on(db).await;
    let signing = Some(Signing::Ed25519);
    let (receiver, old) = sender
        .receiver_with(NewSubscription {
            signing,
            ..Default::default()
        })
        .await;
    let before = next_delivery(&sender, &receiver).await;
    let new = sender
        .hooks
        .rotate(&admin(), &old.id, Overlap::Day)
        .await
        .unwrap();
    let during = next_delivery(&sender, &receiver).await;

    assert!(old.secret.is_none() && new.secret.is_none());
    assert!(public_key_accepts(&old, &before) && !public_key_accepts(&new, &before));
    assert!(public_key_accepts(&old, &during) && public_key_accepts(&new, &during));
    assert_eq!(during.header("x-webhook-signature"), "");
    sender.stop().await;
}

on_lasting_engines!(secrets_survive_a_change_of_the_apps_own);
async fn secrets_survive_a_change_of_the_apps_own(db: &Database) {
    let (first, second) = ("1".repeat(32), "2".repeat(32));
    let settings = |current: &str, previous: &str| {
        db.options()
            .var("TRILHA_SECRET", current)
            .var("TRILHA_SECRET_PREVIOUS", previous)
    };
    let start = async |settings| Sender::start(settings, site(Options::default())).await;
    let (sender, receiver) = (start(settings(&first, "")).await, Receiver::start().await);
    let subscription = NewSubscription::to(receiver.url().replace("//", "//user:word@"));
    let old = sender
        .hooks
        .subscribe(&admin(), subscription)
        .await
        .unwrap();
    let new = sender
        .hooks
        .rotate(&admin(), &old.id, Overlap::Day)
        .await
        .unwrap();
    sender.stop().await;

    start(settings(&second, &first)).await.stop().await;
    let sender = start(settings(&second, "")).await;

    let got = next_delivery(&sender, &receiver).await;
    assert!(verifies(&sender, &got, &old).await && verifies(&sender, &got, &new).await);
    assert!(
        settings(&first, "")
            .try_start(site(Options::default()))
            .await
            .is_err()
    );
    sender.stop().await;
}
