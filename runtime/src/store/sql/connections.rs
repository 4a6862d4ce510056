//! Connections' part of the store.

use async_trait::async_trait;

use super::SqlStore;
use super::value::{Row, values};
use crate::Error;
use crate::store::{ConnectionStore, StoredConnection};

const COLUMNS: &str =
    "name, auth, base_url, header, username, secret, previous_secret, overlap_until, updated";

#[async_trait]
impl ConnectionStore for SqlStore {
    async fn save_connection(&self, connection: &StoredConnection) -> Result<(), Error> {
        let replaced = COLUMNS.split(", ").skip(1);
        let replaced: Vec<_> = replaced
            .map(|name| format!("{name} = excluded.{name}"))
            .collect();
        let sql = format!(
            "INSERT INTO trilha_connections ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) \
             ON CONFLICT (name) DO UPDATE SET {}",
            replaced.join(", ")
        );
        let values = values![
            &connection.name,
            &connection.auth,
            &connection.base_url,
            &connection.header,
            &connection.username,
            connection.secret.as_ref(),
            connection.previous_secret.as_ref(),
            connection.overlap_until,
            connection.updated,
        ];
        self.write(&sql, &values).await.map(drop)
    }

    async fn end_connection_overlap(&self, name: &str) -> Result<bool, Error> {
        let sql = "UPDATE trilha_connections SET previous_secret = NULL, overlap_until = NULL \
                   WHERE name = ?";
        self.write(sql, &values![name]).await
    }

    async fn delete_connection(&self, name: &str) -> Result<bool, Error> {
        let sql = "DELETE FROM trilha_connections WHERE name = ?";
        self.write(sql, &values![name]).await
    }

    async fn connection(&self, name: &str) -> Result<Option<StoredConnection>, Error> {
        let sql = format!("SELECT {COLUMNS} FROM trilha_connections WHERE name = ?");
        let rows = self.read(&sql, &values![name]).await?;
        rows.first().map(from_row).transpose()
    }

    async fn connections(&self) -> Result<Vec<StoredConnection>, Error> {
        let sql = format!("SELECT {COLUMNS} FROM trilha_connections ORDER BY name");
        self.read(&sql, &[]).await?.iter().map(from_row).collect()
    }
}

fn from_row(row: &Row) -> Result<StoredConnection, Error> {
    Ok(StoredConnection {
        name: row.get(0)?,
        auth: row.get(1)?,
        base_url: row.get(2)?,
        header: row.get(3)?,
        username: row.get(4)?,
        secret: row.get(5)?,
        previous_secret: row.get(6)?,
        overlap_until: row.get(7)?,
        updated: row.get(8)?,
    })
}
