//! An app with every provider and both screens, whose handlers do what a test tells them.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::Request;
use axum::routing::{any, get};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use tokio::sync::watch;
use trilha::connections::Draft;
use trilha::inbox::{self, Event, Inbox, Provider, Sample, State};
use trilha::providers::{GITHUB, SHOPIFY, SLACK, STANDARD, STRIPE};
use trilha::testing::{TestApp, TestOptions};
use trilha::whatsapp::{self, Client, Message, WHATSAPP};
use trilha::{Kind, Operator, Result, Route, Site, ui};

/// Usable by every scheme.
pub const SECRET: &str = "whsec_dGhlIHNlY3JldCBvZiBldmVyeSBwcm92aWRlcg==";
pub const NUMBER: &str = "100200300";
pub const PROVIDERS: [Provider; 6] = [STRIPE, GITHUB, SLACK, SHOPIFY, STANDARD, WHATSAPP];

/// One run of a handler.
#[derive(Clone)]
pub struct Run {
    pub id: String,
    pub event: Option<Event>,
    pub message: Option<(Client, Message)>,
}

type Script = Arc<dyn Fn(Run) -> BoxFuture<'static, Result<()>> + Send + Sync>;

/// The handlers of one app, or of several replicas.
#[derive(Clone)]
pub struct Handlers {
    runs: watch::Sender<Vec<Run>>,
    script: Arc<Mutex<Script>>,
}

impl Handlers {
    pub fn new() -> Self {
        Self {
            runs: watch::Sender::default(),
            script: Arc::new(Mutex::new(Arc::new(|_| async { Ok(()) }.boxed()))),
        }
    }

    pub fn set<F>(&self, script: impl Fn(Run) -> F + Send + Sync + 'static)
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        *self.script.lock().unwrap() = Arc::new(move |run| script(run).boxed());
    }

    /// From now on the event with this id fails, and the others succeed.
    pub fn fail(&self, id: &'static str) {
        self.set(move |run| async move {
            match run.id == id {
                true => Err("no such <order>".into()),
                false => Ok(()),
            }
        });
    }

    /// The id of each run so far, in the order that they began.
    pub fn ids(&self) -> Vec<String> {
        let runs = self.runs.borrow();
        runs.iter().map(|run| run.id.clone()).collect()
    }

    pub fn last_event(&self) -> Event {
        self.runs.borrow().last().unwrap().event.clone().unwrap()
    }

    pub async fn wait_for(&self, count: usize) {
        let mut runs = self.runs.subscribe();
        let enough = runs.wait_for(|runs| runs.len() >= count).map(drop);
        let waited = tokio::time::timeout(Duration::from_mins(1), enough).await;
        assert!(waited.is_ok(), "{count} runs never began: {:?}", self.ids());
    }

    fn run(
        &self,
        id: String,
        event: Option<Event>,
        message: Option<(Client, Message)>,
    ) -> BoxFuture<'static, Result<()>> {
        let run = Run { id, event, message };
        let script = Arc::clone(&self.script.lock().unwrap());
        self.runs.send_modify(|runs| runs.push(run.clone()));
        script(run)
    }

    pub fn site(&self) -> Site {
        let this = self.clone();
        let mut site = crate::support::site(move |app| {
            for provider in &PROVIDERS[..5] {
                let this = this.clone();
                let handle = move |_, event: Event| this.run(event.id.clone(), Some(event), None);
                inbox::install(app, *provider, handle)?;
            }
            let (statuses, changes) = (this.clone(), this.clone());
            whatsapp::install(
                app,
                move |_, client, message| {
                    this.run(message.id.clone(), None, Some((client, message)))
                },
                move |_, _, status| statuses.run(status.status, None, None),
                move |_, _, change| changes.run(change.field, None, None),
            )
        });
        for provider in PROVIDERS {
            site.add(route(provider));
        }
        add_screens(&mut site);
        site
    }

    /// Starts an app that has every provider's secret.
    pub async fn start(&self, options: TestOptions) -> TestApp {
        let app = options.start(self.site()).await;
        for provider in PROVIDERS {
            let secret = Draft::signing(provider.name, SECRET);
            app.save_connection(secret).await;
        }
        app
    }
}

pub fn add_screens(site: &mut Site) {
    macro_rules! screen {
        ($path:literal, $screen:ident) => {{
            use ui::$screen::{Action, Screen};
            let show = async |by: Operator, screen: Screen| screen.show(&by).await;
            let submit = async |by: Operator, screen: Screen, action: Action| {
                screen.submit(&by, action).await
            };
            site.add(Route::page($path, get(show).post(submit)));
        }};
    }
    screen!("/connections", connections);
    screen!("/inbox", inbox);
}

pub fn route(provider: Provider) -> Route {
    let receive = move |inbox: Inbox, request: Request| async move {
        inbox.receive(&provider, request).await
    };
    Route::endpoint(&provider.path(), any(receive)).kind(Kind::Api)
}

pub async fn start() -> (TestApp, Handlers) {
    start_with(TestOptions::default()).await
}

pub async fn start_with(options: TestOptions) -> (TestApp, Handlers) {
    let handlers = Handlers::new();
    (handlers.start(options).await, handlers)
}

/// Sends a signed request, and returns the status.
pub async fn send(app: &TestApp, provider: &Provider, sample: Sample) -> u16 {
    let reply = app.webhook(provider, SECRET, sample).send().await;
    reply.status.as_u16()
}

/// Sends one of Stripe's events, signed with `secret`, and returns the status.
pub async fn send_under(app: &TestApp, secret: &str, id: &str) -> u16 {
    let reply = app.webhook(&STRIPE, secret, stripe(id)).send().await;
    reply.status.as_u16()
}

pub async fn states(app: &TestApp) -> Vec<State> {
    let inbox = app.inbox().await;
    inbox.iter().map(|detail| detail.entry.state).collect()
}

pub fn stripe(id: &str) -> Sample {
    Sample::json(&json!({"id": id, "type": "invoice.paid"}))
}

pub fn text(from: &str, id: &str) -> Value {
    json!({"id": id, "from": from, "type": "text", "text": {"body": "hi"}})
}

/// A body of WhatsApp's whose one change has this value, at [`NUMBER`] unless it says otherwise.
pub fn whatsapp_body(mut value: Value) -> Value {
    if value["metadata"].is_null() {
        value["metadata"] = json!({"phone_number_id": NUMBER});
    }
    json!({"entry": [{"id": "1", "changes": [{"field": "messages", "value": value}]}]})
}

/// Sends texts, each `(from, id)`, in one request.
pub async fn send_texts(app: &TestApp, texts: &[(&str, &str)]) {
    let messages: Vec<_> = texts.iter().map(|(from, id)| text(from, id)).collect();
    let sample = Sample::json(&whatsapp_body(json!({"messages": messages})));
    assert_eq!(send(app, &WHATSAPP, sample).await, 200);
}
