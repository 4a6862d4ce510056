//! Subscriptions' rows, and the index of who listens to what.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::conn::Conn;
use super::statement::Statement;
use super::value::{Row, values};
use crate::Error;
use crate::store::{Lane, NewEvent, Subscription, SubscriptionSecrets};

pub(super) const COLUMNS: &str = "id, tenant, url, label, events, state, created, failing_since, \
    public_key, overlap_until, secret, previous_secret, secret_url";
const EVERY_EVENT: &str = "*";

pub(super) fn from_row(row: &Row) -> Result<Subscription, Error> {
    let events = row.get::<&str>(4)?.split_whitespace();
    Ok(Subscription {
        id: row.get(0)?,
        tenant: row.get(1)?,
        url: row.get(2)?,
        label: row.get(3)?,
        events: events.map(str::to_owned).collect(),
        state: row.word(5)?,
        created: row.get(6)?,
        failing_since: row.get(7)?,
        public_key: row.get(8)?,
        overlap_until: row.get(9)?,
        secrets: SubscriptionSecrets {
            current: row.get(10)?,
            previous: row.get(11)?,
            url: row.get(12)?,
        },
    })
}

pub(super) async fn add(conn: &mut Conn<'_>, new: &Subscription) -> Result<(), Error> {
    let events = new.events.join(" ");
    let row = values![
        &new.id,
        new.tenant.as_ref(),
        &new.url,
        &new.label,
        &events,
        new.state.as_str(),
        new.created,
        new.failing_since,
        new.public_key.as_ref(),
        new.overlap_until,
        &new.secrets.current,
        new.secrets.previous.as_ref(),
        new.secrets.url.as_ref(),
    ];
    let sql = format!("INSERT INTO trilha_subscriptions ({COLUMNS}) SELECT * FROM ?");
    conn.insert(&sql, &[row]).await?;

    let topics = topics(new);
    let rows: Vec<_> = topics.iter().map(|topic| values![topic, &new.id]).collect();
    let sql = "INSERT INTO trilha_listeners (topic, subscription) SELECT * FROM ?";
    conn.insert(sql, &rows).await.map(drop)
}

pub(super) async fn load(conn: &mut Conn<'_>, ids: &[&str]) -> Result<Vec<Subscription>, Error> {
    let sql = format!("SELECT {COLUMNS} FROM trilha_subscriptions WHERE id IN ?");
    let rows = conn.fetch(&sql, &values![ids]).await?;
    rows.iter().map(from_row).collect()
}

pub(super) async fn stop_listening(conn: &mut Conn<'_>, id: &str) -> Result<(), Error> {
    for subscription in load(conn, &[id]).await? {
        let topics = topics(&subscription);
        let topics: Vec<_> = topics.iter().map(String::as_str).collect();
        let sql = "DELETE FROM trilha_listeners WHERE topic IN ? AND subscription = ?";
        conn.execute(sql, &values![&topics[..], id]).await?;
    }
    Ok(())
}

/// An event's name holds no space, so no two pairs make the same topic.
fn topic(event: &str, tenant: Option<&str>) -> String {
    [event, " ", tenant.unwrap_or_default()].concat()
}

fn topics(subscription: &Subscription) -> BTreeSet<String> {
    let tenant = subscription.tenant.as_deref();
    match &subscription.events[..] {
        [] => [topic(EVERY_EVENT, tenant)].into(),
        events => events.iter().map(|event| topic(event, tenant)).collect(),
    }
}

fn topics_reached_by(event: &NewEvent) -> [String; 2] {
    [&event.name, EVERY_EVENT].map(|name| topic(name, event.tenant.as_deref()))
}

/// The subscriptions that listen to some events, by topic.
#[derive(Default)]
pub(super) struct Listeners(HashMap<String, Vec<(Arc<Subscription>, Lane)>>);

impl Listeners {
    pub(super) fn of(&self, event: &NewEvent) -> Vec<&(Arc<Subscription>, Lane)> {
        let topics = topics_reached_by(event);
        let found = topics.iter().filter_map(|topic| self.0.get(topic));
        found.flatten().collect()
    }
}

/// Runs `writes`, and on the same trip reads who listens to `events`.
pub(super) async fn listeners(
    conn: &mut Conn<'_>,
    writes: Vec<Statement<'_>>,
    events: &[NewEvent],
) -> Result<Listeners, Error> {
    let mut listeners = Listeners::default();
    let topics: BTreeSet<_> = events.iter().flat_map(topics_reached_by).collect();
    let topics: Vec<_> = topics.iter().map(String::as_str).collect();
    // Each form makes its engine start from the topics, whatever its statistics say.
    let subscriptions = if conn.is_postgres() {
        "LATERAL (SELECT * FROM trilha_subscriptions WHERE id = subscription OFFSET 0) s WHERE"
    } else {
        "trilha_subscriptions WHERE id = subscription AND"
    };
    let sql = format!(
        "SELECT {COLUMNS}, topic FROM trilha_listeners CROSS JOIN {subscriptions} topic IN ?"
    );
    let select = Statement::new(sql, values![&topics[..]]);
    let all: Vec<_> = writes.into_iter().chain([select]).collect();
    for row in conn.together(&all).await? {
        let subscription = from_row(&row)?;
        let lane = Lane::of_subscription(&subscription.id);
        let of_topic = listeners.0.entry(row.get(13)?).or_default();
        of_topic.push((Arc::new(subscription), lane));
    }
    Ok(listeners)
}
