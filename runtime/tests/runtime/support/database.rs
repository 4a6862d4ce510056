//! An empty database of each engine.

use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;
use trilha::testing::TestOptions;

/// Runs `async fn name(db: &Database)` on SQLite on disk and on PostgreSQL, which outlive an app.
macro_rules! on_lasting_engines {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            engine_test!($name, sqlite);
            engine_test!($name, postgres);
        }
    )*};
}

/// Runs `async fn name(db: &Database)` on those and on SQLite in memory: the conformance suite.
macro_rules! on_every_engine {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            engine_test!($name, memory);
            engine_test!($name, sqlite);
            engine_test!($name, postgres);
        }
    )*};
}

macro_rules! engine_test {
    ($name:ident, postgres) => {
        engine_test!($name, postgres, #[ignore = "needs PostgreSQL: set TEST_DATABASE_URL, and pass --include-ignored"]);
    };
    ($name:ident, $engine:ident $(, #[$attribute:meta])?) => {
        #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
        $(#[$attribute])?
        async fn $engine() {
            let db = $crate::support::Database::$engine().await;
            super::$name(&db).await;
            db.remove().await;
        }
    };
}

pub struct Database {
    pub url: String,
    _folder: Option<TempDir>,
    schema: Option<String>,
}

impl Database {
    pub async fn memory() -> Self {
        Self {
            url: "sqlite::memory:".into(),
            _folder: None,
            schema: None,
        }
    }

    pub async fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        Self {
            url: format!("sqlite:{}/data/app.db", folder.path().display()),
            _folder: Some(folder),
            schema: None,
        }
    }

    /// A schema of its own on the server that `TEST_DATABASE_URL` names.
    pub async fn postgres() -> Self {
        let schema = trilha::store::new_id("test");
        on_server(format!("CREATE SCHEMA {schema}")).await;
        let mut url = url::Url::parse(&server()).unwrap();
        url.query_pairs_mut()
            .append_pair("options[search_path]", &schema);
        Self {
            url: url.into(),
            _folder: None,
            schema: Some(schema),
        }
    }

    /// Options for an app on this database.
    pub fn options(&self) -> TestOptions {
        TestOptions::default().var("DATABASE_URL", &self.url)
    }

    pub async fn remove(self) {
        if let Some(schema) = self.schema {
            on_server(format!("DROP SCHEMA {schema} CASCADE")).await;
        }
    }
}

fn server() -> String {
    std::env::var("TEST_DATABASE_URL").expect("TEST_DATABASE_URL names a PostgreSQL server")
}

async fn on_server(sql: String) {
    let mut conn = PgConnection::connect(&server()).await.unwrap();
    let sql = sqlx::raw_sql(AssertSqlSafe(sql));
    sql.execute(&mut conn).await.unwrap();
    conn.close().await.unwrap();
}
