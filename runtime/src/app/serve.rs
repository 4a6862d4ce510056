//! The whole of `main`, for an app that Trilha made.

use std::net::SocketAddr;
use std::process::ExitCode;
use std::time::Duration;

use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use super::{Config, Running, Site};
use crate::resolver::SystemResolver;
use crate::{Clock, Error, Result};

/// How long requests in flight may take once the app is told to stop.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(20);

impl Site {
    /// Serves until SIGTERM or Ctrl-C, then finishes the requests and attempts in flight.
    ///
    /// Logs go to stderr, filtered by `RUST_LOG`, unless `main` has set up its own.
    pub fn run(self) -> ExitCode {
        let runtime = tokio::runtime::Runtime::new().map_err(Into::into);
        match runtime.and_then(|runtime| runtime.block_on(serve(self))) {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => {
                eprintln!("error: {error}");
                ExitCode::FAILURE
            }
        }
    }
}

async fn serve(site: Site) -> Result<()> {
    let config = Config::load()?;
    start_logging(&config)?;
    let address = SocketAddr::new(config.host, config.port);
    let listener = TcpListener::bind(address).await.map_err(|error| {
        Error::Config(format!(
            "cannot listen on {address}: {error}; set PORT to another"
        ))
    })?;
    let resolver = std::sync::Arc::new(SystemResolver);
    let running = site.start_with(config, Clock::default(), resolver).await?;
    let stop = stop_signal()?;
    announce(&running, listener.local_addr()?);

    let (stopping, stopped) = tokio::sync::oneshot::channel();
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let server = axum::serve(listener, running.router().into_make_service());
    let server = tokio::spawn(
        server
            .with_graceful_shutdown(async { drop(stopped.await) })
            .into_future(),
    );
    stop.await;
    tracing::info!("stopping; finishing the work in flight");
    let _ = stopping.send(());
    if tokio::time::timeout(DRAIN_TIMEOUT, server).await.is_err() {
        tracing::warn!("some requests did not finish in time");
    }
    running.shutdown().await;
    Ok(())
}

fn start_logging(config: &Config) -> Result<(), Error> {
    // The audit log stays on unless it is named: RUST_LOG=warn should not erase it.
    let chosen = format!(
        "audit=info,{}",
        config.var("RUST_LOG").unwrap_or("info,sqlx=error")
    );
    let filter: Targets = chosen
        .parse()
        .map_err(|error| Error::Config(format!("RUST_LOG: {error}")))?;
    let logs = tracing_subscriber::fmt()
        .with_max_level(LevelFilter::TRACE)
        // Reporting a failed write would panic, and a full disk must not stop the queue.
        .log_internal_errors(false)
        .with_writer(std::io::stderr);
    let _ = logs.finish().with(filter).try_init();
    Ok(())
}

fn announce(running: &Running, address: SocketAddr) {
    println!("Listening on http://{address}");
    if let Some(link) = running.sign_in_link() {
        let say = running
            .app()
            .lang()
            .pick("Sign in (works once)", "Entre (vale uma vez)");
        println!("{say}: http://{address}{link}");
    }
}

/// Catches the signals from this call on, not from the first poll.
#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
