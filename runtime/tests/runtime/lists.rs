//! A page of a list costs the same however large its table is.
//!
//! PostgreSQL counts the rows that it reads, and its planner is the one that statistics mislead.

use sqlx::postgres::{PgPool, PgPoolOptions};
use trilha::store::{
    DeliveryFilter, InboxFilter, InboxStore, Paging, SqlStore, Store, WebhookStore,
};

use crate::support::Database;

/// 20,000 rows in each table. The newer half is waiting, and one old row is unlike the rest.
const BACKLOG: &str = "
    INSERT INTO trilha_inbox (id, provider, event_id, event_type, lane, context, state, received)
    SELECT 'id_' || 100000 + n, CASE n WHEN 1 THEN 'rare' ELSE 'common' END, md5(n::text),
           CASE n WHEN 1 THEN 'rare' ELSE 'common' END, '', '',
           CASE WHEN n > 10000 THEN 'pending' ELSE 'done' END, n
    FROM generate_series(1, 20000) n;
    INSERT INTO trilha_subscriptions (id, url, label, events, state, created, secret)
    VALUES ('common', '', '', '', 'active', 0, ''), ('rare', '', '', '', 'active', 0, '');
    INSERT INTO trilha_events (id, tenant, name, created, payload) VALUES ('event', '', '', 0, '');
    INSERT INTO trilha_deliveries (state, id, subscription, tenant, event_id, created)
    SELECT replace(state, 'done', 'delivered'), id, provider, provider, 'event', received
    FROM trilha_inbox";

/// Counts the rows of both tables that `pool`, which has one connection, has read so far.
async fn rows_read(pool: &PgPool) -> i64 {
    let flush = sqlx::raw_sql("SELECT pg_stat_force_next_flush()");
    flush.execute(pool).await.unwrap();
    let sql = "SELECT sum(seq_tup_read + idx_tup_fetch)::bigint FROM pg_stat_user_tables \
               WHERE relid IN ('trilha_inbox'::regclass, 'trilha_deliveries'::regclass)";
    sqlx::query_scalar(sql).fetch_one(pool).await.unwrap()
}

#[tokio::test]
#[ignore = "needs PostgreSQL: set TEST_DATABASE_URL, and pass --include-ignored"]
async fn a_page_behind_a_backlog_reads_few_rows_with_or_without_statistics() {
    let db = Database::postgres().await;
    let pool = PgPoolOptions::new().max_connections(1);
    let pool = pool.connect(&db.url).await.unwrap();
    let store = SqlStore::with_pool(pool.clone().into()).await.unwrap();
    let (common, rare) = (Some("common"), Some("rare"));
    let filters = [
        (None, None, 50),
        (common, None, 50),
        (None, common, 50),
        (common, common, 50),
        (rare, None, 1),
        (None, rare, 1),
        (rare, common, 0),
    ];

    for step in [BACKLOG, "ANALYZE trilha_inbox, trilha_deliveries"] {
        sqlx::raw_sql(step).execute(&pool).await.unwrap();
        for cursor in [None, Some("id_115000"), Some("id_105000")] {
            let paging = Paging {
                limit: None,
                cursor: cursor.map(String::from),
            };
            for (narrow, wide, found) in filters {
                let inbox = InboxFilter {
                    event_type: narrow.map(String::from),
                    provider: wide.map(String::from),
                    state: None,
                };
                let deliveries = DeliveryFilter {
                    subscription: narrow.map(String::from),
                    tenant: wide.map(String::from),
                    state: None,
                };
                let before = rows_read(&pool).await;
                let entries = store.inbox_entries(&inbox, &paging).await.unwrap();
                let sent = store.deliveries(&deliveries, &paging).await.unwrap();
                let read = rows_read(&pool).await - before;
                assert_eq!((entries.items.len(), sent.items.len()), (found, found));
                assert!(
                    (1..500).contains(&read),
                    "{read} rows for {inbox:?} and {paging:?}"
                );
            }
        }
    }
    store.close().await;
    pool.close().await;
    db.remove().await;
}
