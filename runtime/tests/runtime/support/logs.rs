//! Everything that the test process logs, at every level.

use std::io::Write;
use std::sync::{Mutex, Once};

static WRITTEN: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// The log is shared by the tests, so each looks for values of its own.
pub struct Logs;

impl Logs {
    pub fn capture() -> Self {
        static INSTALL: Once = Once::new();
        INSTALL.call_once(|| {
            let filter =
                "trilha=trace,audit=trace,info".parse::<tracing_subscriber::filter::Targets>();
            let logs = tracing_subscriber::fmt()
                .with_max_level(tracing::Level::TRACE)
                .with_writer(|| Logs);
            let logs =
                tracing_subscriber::layer::SubscriberExt::with(logs.finish(), filter.unwrap());
            tracing::subscriber::set_global_default(logs).unwrap();
        });
        Self
    }

    pub fn lines_with(&self, text: &str) -> Vec<String> {
        let written = WRITTEN.lock().unwrap();
        let all = String::from_utf8_lossy(&written);
        let lines = all.lines().filter(|line| line.contains(text));
        lines.map(str::to_owned).collect()
    }
}

impl Write for Logs {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        WRITTEN.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
