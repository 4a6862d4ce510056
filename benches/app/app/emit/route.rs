//! Emits from Rust, so that the benchmarks can time it with no HTTP in the way.

use axum::extract::Query;
use tokio::task::JoinSet;
use trilha::store::Pool;
use trilha::webhook::Hooks;
use trilha::{Actor, App, Operator, Result};

use crate::internal::avisos::DocumentProcessed;

#[derive(Clone, Copy, serde::Deserialize)]
pub struct Plan {
    tasks: usize,
    each: usize,
    transaction: bool,
}

pub async fn post(_: Operator, app: App, Query(plan): Query<Plan>) -> Result<()> {
    let tasks: JoinSet<_> = (0..plan.tasks).map(|_| emit(app.clone(), plan)).collect();
    tasks.join_all().await.into_iter().collect()
}

async fn emit(app: App, plan: Plan) -> Result<()> {
    let (hooks, actor) = (app.get::<Hooks>()?, Actor::system());
    let id = "x".repeat(1015);
    let event = DocumentProcessed { id };
    for _ in 0..plan.each {
        match app.pool()? {
            Pool::Sqlite(pool) if plan.transaction => {
                let mut tx = pool.begin().await?;
                hooks.emit_in(&mut tx, &actor, &event).await?;
                tx.commit().await?;
            }
            Pool::Postgres(pool) if plan.transaction => {
                let mut tx = pool.begin().await?;
                hooks.emit_in(&mut tx, &actor, &event).await?;
                tx.commit().await?;
            }
            _ => drop(hooks.emit(&actor, &event).await?),
        }
    }
    Ok(())
}
