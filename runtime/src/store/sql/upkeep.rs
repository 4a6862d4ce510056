//! Care of the database as a whole: keys, counts and retention.

use async_trait::async_trait;
use jiff::Timestamp;

use super::SqlStore;
use super::conn::Conn;
use super::value::values;
use super::writer::transact;
use crate::Error;
use crate::secret::{Keys, Sealed, Secret};
use crate::store::{Backlog, Store};

/// A value sealed at the first start, by which later starts know whether their key is the right one.
const KEY_CHECK: &str = "key_check";
/// Every sealed column: its table, the column of its owner, and its name.
const SEALED: &[(&str, &str, &str)] = &[
    ("trilha_subscriptions", "id", "secret"),
    ("trilha_subscriptions", "id", "previous_secret"),
    ("trilha_subscriptions", "id", "secret_url"),
    ("trilha_connections", "name", "secret"),
    ("trilha_connections", "name", "previous_secret"),
    ("trilha_meta", "name", "value"),
];
/// Rows looked at in one commit, so that pruning does not hold up other writes.
const STEP: usize = 500;

/// One kind of old row to remove.
struct Pruning {
    /// Selects the id and time of each candidate; conditions on `id` may be added.
    candidates: &'static str,
    /// Statements to run on a list of ids.
    removals: &'static [&'static str],
}

const DELIVERY_REMOVALS: &[&str] = &[
    "DELETE FROM trilha_attempts WHERE job IN ?",
    "DELETE FROM trilha_deliveries WHERE state IN ('delivered', 'cancelled') AND id IN ?",
];
const PRUNINGS: &[Pruning] = &[
    Pruning {
        candidates: "SELECT id, created FROM trilha_deliveries WHERE state = 'delivered'",
        removals: DELIVERY_REMOVALS,
    },
    Pruning {
        candidates: "SELECT id, created FROM trilha_deliveries WHERE state = 'cancelled'",
        removals: DELIVERY_REMOVALS,
    },
    Pruning {
        candidates: "SELECT id, created FROM trilha_events WHERE true",
        removals: &["DELETE FROM trilha_events WHERE id IN ? AND NOT EXISTS \
                     (SELECT 1 FROM trilha_deliveries WHERE event_id = trilha_events.id)"],
    },
    Pruning {
        candidates: "SELECT id, received FROM trilha_inbox WHERE state = 'done' AND size >= 0",
        // An entry may have been replayed since it was selected; the first statement settles that.
        removals: &[
            "UPDATE trilha_inbox SET size = NULL, context = '' WHERE id IN ? AND state || '' = 'done'",
            "DELETE FROM trilha_inbox_pieces WHERE entry IN \
             (SELECT id FROM trilha_inbox WHERE id IN ? AND size IS NULL)",
            "DELETE FROM trilha_attempts WHERE job IN \
             (SELECT id FROM trilha_inbox WHERE id IN ? AND size IS NULL)",
        ],
    },
];

#[async_trait]
impl Store for SqlStore {
    async fn ping(&self) -> Result<(), Error> {
        let sql = "SELECT max(version) FROM trilha_migrations";
        self.read(sql, &[]).await.map(drop)
    }

    async fn adopt_keys(&self, keys: &Keys) -> Result<(), Error> {
        transact!(self, |conn| {
            check_keys(conn, keys).await?;
            if keys.is_rotating() {
                reseal(conn, keys).await?;
            }
        });
        Ok(())
    }

    async fn backlog(&self) -> Result<Backlog, Error> {
        let sql = "SELECT (SELECT count(*) FROM trilha_deliveries WHERE state = 'pending'), \
                   (SELECT count(*) FROM trilha_inbox WHERE state = 'pending'), \
                   (SELECT count(*) FROM trilha_inbox WHERE state = 'dead')";
        let row = &self.read(sql, &[]).await?[0];
        Ok(Backlog {
            deliveries: row.get(0)?,
            inbox: row.get(1)?,
            dead: row.get(2)?,
        })
    }

    async fn prune(&self, cutoff: Timestamp) -> Result<(), Error> {
        // Only pruning needs this index, so apps that keep everything do not pay to maintain it.
        let index =
            "CREATE INDEX IF NOT EXISTS trilha_deliveries_by_event ON trilha_deliveries (event_id)";
        self.indexed_for_pruning
            .get_or_try_init(async || {
                transact!(self, |conn| conn.script(index).await?);
                Ok::<_, Error>(())
            })
            .await?;
        for pruning in PRUNINGS {
            let mut cursor = Some(String::new());
            while let Some(after) = cursor {
                cursor = self.prune_step(pruning, &after, cutoff).await?;
            }
        }
        Ok(())
    }

    async fn close(&self) {
        self.writer.close().await;
        if self.owns_pool {
            self.pool.close().await;
        }
    }
}

impl SqlStore {
    /// Removes some rows with ids above `after`, and returns the last id if more may be old enough.
    async fn prune_step(
        &self,
        pruning: &Pruning,
        after: &str,
        cutoff: Timestamp,
    ) -> Result<Option<String>, Error> {
        let sql = format!("{} AND id > ? ORDER BY id LIMIT {STEP}", pruning.candidates);
        let rows = self.read_range(&sql, &values![after]).await?;
        let mut old: Vec<&str> = Vec::new();
        for row in &rows {
            if row.get::<Timestamp>(1)? < cutoff {
                old.push(row.get(0)?);
            }
        }
        // Ids follow time, so a step with nothing old ends the walk.
        let Some(last) = old.last() else {
            return Ok(None);
        };
        transact!(self, |conn| {
            for sql in pruning.removals {
                conn.execute(sql, &values![&old[..]]).await?;
            }
        });
        Ok(Some((*last).to_owned()))
    }
}

async fn check_keys(conn: &mut Conn<'_>, keys: &Keys) -> Result<(), Error> {
    let check = keys.seal(KEY_CHECK, &Secret::new(KEY_CHECK));
    let sql = "INSERT INTO trilha_meta (name, value) VALUES (?, ?) ON CONFLICT DO NOTHING";
    conn.execute(sql, &values![KEY_CHECK, &check]).await?;
    let sql = "SELECT value FROM trilha_meta WHERE name = ?";
    let stored: Sealed = conn.fetch(sql, &values![KEY_CHECK]).await?[0].get(0)?;
    keys.open(KEY_CHECK, &stored).map(drop).map_err(|_| {
        Error::Config(
            "TRILHA_SECRET is not the one that this database's secrets are sealed under; put that \
             one back or, to change it, set it as TRILHA_SECRET_PREVIOUS beside the new one"
                .into(),
        )
    })
}

async fn reseal(conn: &mut Conn<'_>, keys: &Keys) -> Result<(), Error> {
    for (table, owner, column) in SEALED {
        let select = format!("SELECT {owner}, {column} FROM {table} WHERE {column} IS NOT NULL");
        // Matching the old value leaves alone a secret that another replica has just changed.
        let update = format!("UPDATE {table} SET {column} = ? WHERE {owner} = ? AND {column} = ?");
        for row in conn.fetch(&select, &[]).await? {
            let (owner, old): (&str, Sealed) = (row.get(0)?, row.get(1)?);
            if let Some(new) = keys.reseal(owner, &old) {
                conn.execute(&update, &values![&new, owner, &old]).await?;
            }
        }
    }
    Ok(())
}
