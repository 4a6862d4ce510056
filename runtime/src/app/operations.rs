//! `/healthz`, `/metrics` and retention: what keeps a deployed app in order.

use std::time::Duration;

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use prometheus::{IntGauge, Registry, TextEncoder};

use super::{App, Operator, Route};
use crate::Result;

const PING_TIMEOUT: Duration = Duration::from_secs(2);
const PRUNE_EVERY: Duration = Duration::from_hours(1);

pub(super) fn routes() -> [Route; 2] {
    [
        Route::endpoint("/healthz", get(health)),
        Route::endpoint("/metrics", get(metrics)),
    ]
}

async fn health(app: App) -> (StatusCode, &'static str) {
    let ping = tokio::time::timeout(PING_TIMEOUT, app.store().ping()).await;
    if !matches!(ping, Ok(Ok(()))) {
        (
            StatusCode::SERVICE_UNAVAILABLE,
            "the database does not answer\n",
        )
    } else if !app.queue().is_healthy() {
        (StatusCode::SERVICE_UNAVAILABLE, "the queue cannot commit\n")
    } else {
        (StatusCode::OK, "ok\n")
    }
}

async fn metrics(_: Operator, app: App) -> Result<Response> {
    let backlog = app.store().backlog().await;
    // In an outage the counters are still worth having; the backlog is then left out.
    let counts = backlog.iter().flat_map(|backlog| {
        [
            (
                "trilha_webhook_backlog",
                "Pending deliveries",
                backlog.deliveries,
            ),
            (
                "trilha_inbox_backlog",
                "Pending inbox entries",
                backlog.inbox,
            ),
            ("trilha_inbox_dead", "Dead inbox entries", backlog.dead),
        ]
    });
    let gauges = Registry::new();
    for (name, help, count) in counts {
        let gauge = IntGauge::new(name, help)?;
        gauge.set(count);
        gauges.register(Box::new(gauge))?;
    }
    let families = [app.0.metrics.gather(), gauges.gather()].concat();
    let text = TextEncoder::new().encode_to_string(&families)?;
    Ok(([(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], text).into_response())
}

pub(super) async fn keep_pruning(app: App, retention: Duration) {
    loop {
        let now = app.clock().now();
        if let Ok(cutoff) = now.checked_sub(retention)
            && let Err(error) = app.store().prune(cutoff).await
        {
            tracing::warn!(%error, "could not delete finished work");
        }
        app.clock().sleep_until(now + PRUNE_EVERY).await;
    }
}
