//! A tenant's manager sees and touches that tenant alone.

use trilha::testing::Receiver;
use trilha::webhook::{DeliveryFilter, NewSubscription, Paging};
use trilha::{Actor, Admin, Error};

use super::{Paid, Sender, admin};
use crate::support::Database;

fn of(tenant: Option<&str>) -> NewSubscription {
    NewSubscription {
        tenant: tenant.map(Into::into),
        label: Some(format!("label of {tenant:?}")),
        ..Default::default()
    }
}

on_every_engine!(an_event_reaches_its_own_tenant_alone);
async fn an_event_reaches_its_own_tenant_alone(db: &Database) {
    let (sender, tenants) = (
        Sender::on(db).await,
        [None, Some("acme"), Some("acme corp")],
    );
    let mut receivers = Vec::new();
    for tenant in tenants {
        receivers.push(sender.receiver_with(of(tenant)).await.0);
    }
    for (order, tenant) in tenants.into_iter().enumerate() {
        let actor = Actor {
            id: "test".into(),
            tenant: tenant.map(Into::into),
        };
        sender.hooks.emit(&actor, &Paid { order }).await.unwrap();
    }
    sender.settle().await;

    for (order, receiver) in receivers.iter().enumerate() {
        let got = receiver.received();
        assert!(got.len() == 1 && got[0].json()["order"] == order);
    }
    sender.stop().await;
}

on_every_engine!(no_action_or_view_crosses_tenants);
async fn no_action_or_view_crosses_tenants(db: &Database) {
    let (sender, manager) = (
        Sender::on(db).await,
        Admin::tenant_manager("manager", "acme"),
    );
    for tenant in [None, Some("other"), Some("acme")] {
        let own = tenant == Some("acme");
        let (_receiver, credentials) = sender.receiver_with(of(tenant)).await;
        let (id, ping) = (
            &credentials.id,
            sender.hooks.ping(&admin(), &credentials.id).await.unwrap(),
        );
        let view = async |query: &str| {
            sender
                .get(&format!("/webhooks?{query}"))
                .extension(manager.clone())
                .send()
                .await
        };

        let overview = view("").await.text();
        assert_eq!(
            (overview.contains(id), overview.contains(&ping)),
            (own, own)
        );
        for query in [format!("subscription={id}"), format!("delivery={ping}")] {
            assert_eq!(view(&query).await.status, if own { 200 } else { 404 });
        }
        let filter = DeliveryFilter {
            tenant: tenant.map(Into::into),
            subscription: Some(id.clone()),
            state: None,
        };
        let listed = sender
            .hooks
            .deliveries(&manager, filter, &Paging::default())
            .await
            .unwrap();
        assert_eq!(listed.items.len(), usize::from(own));

        let before = sender.hooks.subscription(&admin(), id).await.unwrap();
        let actions = [
            ("test", id),
            ("retry", &ping),
            ("rotate", id),
            ("end-overlap", id),
            ("recover", id),
            ("revoke", id),
        ];
        for (action, id) in actions {
            let post = sender
                .post("/webhooks")
                .extension(manager.clone())
                .form(&[("action", action), ("id", id)]);
            assert_eq!(
                post.send().await.status,
                if own { 303 } else { 422 },
                "{action}"
            );
        }
        assert_eq!(
            sender.hooks.subscription(&admin(), id).await.unwrap() != before,
            own
        );
    }
    assert_eq!(sender.deliveries().await.len(), 3 + 2);
    sender.stop().await;
}

#[tokio::test]
async fn a_manager_subscribes_for_their_own_tenant_only() {
    let (sender, receiver) = (
        Sender::on(&Database::memory().await).await,
        Receiver::start().await,
    );
    let subscribe = async |manages: &str, tenant| {
        let new = NewSubscription {
            url: receiver.url(),
            ..of(tenant)
        };
        sender
            .hooks
            .subscribe(&Admin::tenant_manager("manager", manages), new)
            .await
    };

    let id = subscribe("acme", None).await.unwrap().id;
    assert_eq!(
        sender
            .hooks
            .subscription(&admin(), &id)
            .await
            .unwrap()
            .tenant
            .unwrap(),
        "acme"
    );
    assert!(matches!(
        subscribe("acme", Some("other")).await,
        Err(Error::Forbidden)
    ));
    // An empty tenant would listen to the events of none.
    assert!(matches!(subscribe("", None).await, Err(Error::Invalid(_))));
}
