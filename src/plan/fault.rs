//! Lets tests interrupt an apply. A release build holds none of it.

use std::fs::File;
use std::io;
use std::path::Path;

/// Every change to the disk passes through here.
pub fn step<T>(write: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    #[cfg(debug_assertions)]
    interrupt()?;
    write()
}

/// Waits until a file is on disk. A test hears of it, to know what a power cut would spare.
pub fn sync(path: &Path) -> io::Result<()> {
    let file = File::open(path)?;
    file.sync_all()?;
    #[cfg(debug_assertions)]
    if std::env::var("TRILHA_TEST_FAULT").is_ok_and(|fault| fault.starts_with("stop")) {
        let inode = std::os::unix::fs::MetadataExt::ino(&file.metadata()?);
        crate::terminal::aside(&format!("synced {inode}"));
    }
    Ok(())
}

/// Obeys `TRILHA_TEST_FAULT`: `fail:N`, `stop:N` (wait for a line on stdin, or for a kill).
#[cfg(debug_assertions)]
fn interrupt() -> io::Result<()> {
    use std::sync::atomic::{AtomicUsize, Ordering};

    static STEPS: AtomicUsize = AtomicUsize::new(0);
    let step = STEPS.fetch_add(1, Ordering::Relaxed).to_string();
    match std::env::var("TRILHA_TEST_FAULT")
        .unwrap_or_default()
        .split_once(':')
    {
        Some(("fail", at)) if at == step => Err(io::ErrorKind::StorageFull.into()),
        Some(("stop", at)) if at == step => {
            crate::terminal::aside("stopped");
            io::stdin().read_line(&mut String::new()).map(drop)
        }
        _ => Ok(()),
    }
}
