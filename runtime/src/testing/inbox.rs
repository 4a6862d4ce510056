//! Plays a provider against an app under test.

use super::{TestApp, TestRequest};
use crate::connections::{Connections, Draft};
use crate::inbox::{Detail, Filter, Inbox, Provider, Sample};
use crate::store::Paging;
use crate::{Operator, Secret};

impl TestApp {
    /// Saves a connection, as its screen would.
    pub async fn save_connection(&self, draft: Draft) {
        let connections = Connections::of(self.app());
        let saved = connections.save(&Operator::new("test"), draft).await;
        saved.expect("the connection is valid");
    }

    /// Starts a POST of `sample` to `provider`'s route, signed with `secret` at the clock's time.
    pub fn webhook(&self, provider: &Provider, secret: &str, sample: Sample) -> TestRequest {
        let now = self.app().clock().now();
        let signed = sample.signed(&provider.scheme, &Secret::new(secret), now);
        let signed = signed.expect("the secret suits the scheme");
        let mut request = self.post(&provider.path());
        for (name, value) in &signed.headers {
            request = request.header(name.as_str(), value.to_str().expect("the header is text"));
        }
        request.body(signed.body)
    }

    /// Runs the handlers that are due, and returns the inbox's newest 1,000 entries, oldest first.
    pub async fn inbox(&self) -> Vec<Detail> {
        self.settle().await;
        let (inbox, by) = (self.provided::<Inbox>(), Operator::new("test"));
        let paging = Paging {
            limit: Some(usize::MAX),
            cursor: None,
        };
        let page = inbox.list(&by, &Filter::default(), &paging).await;
        let mut details = Vec::new();
        for entry in page.expect("the store answers").items.iter().rev() {
            details.push(inbox.get(&by, &entry.id).await.expect("it was just listed"));
        }
        details
    }
}
