//! Statements that share a round trip, which costs more than most statements do.

use std::borrow::Cow;

use super::conn::{CHUNK, Conn};
use super::value::{Row, Value};
use crate::Error;

/// SQL, and what its `?`s stand for.
pub(super) struct Statement<'a> {
    /// On PostgreSQL, a `name AS (…)` that `sql` reads. Its values come first.
    pub(super) with: Option<String>,
    pub(super) sql: Cow<'a, str>,
    pub(super) values: Vec<Value<'a>>,
}

impl<'a> Statement<'a> {
    pub(super) fn new(sql: impl Into<Cow<'a, str>>, values: impl Into<Vec<Value<'a>>>) -> Self {
        Self {
            with: None,
            sql: sql.into(),
            values: values.into(),
        }
    }
}

impl Conn<'_> {
    /// The statements for an `INSERT … SELECT … FROM ?`, which keep the order of `rows`.
    pub(super) fn inserts<'a, const N: usize>(
        &self,
        sql: &'a str,
        rows: &'a [[Value<'a>; N]],
    ) -> Vec<Statement<'a>> {
        // PostgreSQL runs the statements of one trip in any order, so there it must be one.
        let chunks = rows.chunks(if self.is_postgres() {
            usize::MAX
        } else {
            CHUNK
        });
        let insert = |chunk: &'a [_]| Statement::new(sql, [chunk.into()]);
        chunks.map(insert).collect()
    }

    /// Runs statements of which none reads what another writes, and returns the rows of the last.
    pub(super) async fn together(&mut self, all: &[Statement<'_>]) -> Result<Vec<Row>, Error> {
        // SQLite has a text for each number of rows, and each combination is prepared apart.
        let (most, join): (_, fn(_) -> _) = if self.is_postgres() {
            (usize::MAX, as_one)
        } else {
            (2, as_script)
        };
        let mut rows = Vec::new();
        for trip in all.chunks(most) {
            let values = trip.iter().flat_map(|statement| &statement.values);
            let values: Vec<_> = values.cloned().collect();
            rows = self.fetch(&join(trip), &values).await?;
        }
        Ok(rows)
    }
}

fn as_script(statements: &[Statement<'_>]) -> String {
    Vec::from_iter(statements.iter().map(|statement| &*statement.sql)).join("; ")
}

/// PostgreSQL prepares one statement at a time, so all but the last become its `WITH` clauses.
fn as_one(statements: &[Statement<'_>]) -> String {
    let (last, others) = statements.split_last().expect("no trip is empty");
    let mut clauses = Vec::new();
    for (index, Statement { with, sql, .. }) in others.iter().enumerate() {
        clauses.extend(with.clone());
        clauses.push(format!("step{index} AS ({sql})"));
    }
    clauses.extend(last.with.clone());
    if clauses.is_empty() {
        return last.sql.to_string();
    }
    format!("WITH {} {}", clauses.join(", "), last.sql)
}
