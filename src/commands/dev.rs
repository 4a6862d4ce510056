//! `trilha dev`

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Result;
use console::style;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::generate;
use crate::app::App;
use crate::cargo::Cargo;
use crate::dev::{Build, Process, Watch};
use crate::error::unreadable;
use crate::install::{Remarks, private};
use crate::lang::tr;
use crate::plan::Access;
use crate::plan::paths::ENV;
use crate::terminal;

const PAUSE: Duration = Duration::from_millis(50);

struct Session {
    watch: Watch,
    server: Option<Process>,
    is_stopping: Arc<AtomicBool>,
}

pub fn run() -> Result<()> {
    let mut app = App::find(Access::Write)?;
    let root = app.files.root().to_owned();
    if app.files.read(ENV)?.is_none() {
        private::write(&mut app.files, &[], &mut Remarks::default())?;
    }
    generate::apply_aside(app)?;

    let mut session = Session {
        watch: Watch::new(&root),
        server: None,
        is_stopping: Arc::default(),
    };
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register(signal, Arc::clone(&session.is_stopping))?;
    }
    while !session.is_stopping() {
        if let Err(error) = session.restart() {
            terminal::report(&error);
            announce(match session.server {
                Some(_) => tr!(
                    "the last good build keeps serving; waiting for a change",
                    "a última versão boa segue no ar; aguardando uma mudança"
                ),
                None => tr!("waiting for a change", "aguardando uma mudança"),
            });
        }
        session.wait_for_change();
    }
    Ok(())
}

impl Session {
    fn is_stopping(&self) -> bool {
        self.is_stopping.load(Ordering::Relaxed)
    }

    /// Regenerates and builds. Only if that works does the running server make way.
    fn restart(&mut self) -> Result<()> {
        let app = App::find(Access::Write)?;
        let cargo = Cargo::of(&app);
        generate::refresh(app, Access::Write)?;
        let metadata = cargo.metadata()?;
        self.watch.add_workspace(&metadata);
        let mut build = Build::start(&cargo, &metadata)?;
        while build.is_running() {
            if self.is_stopping() {
                return Ok(());
            }
            sleep(PAUSE / 5);
        }
        let program = build.finish()?;
        self.watch.add_inputs_of(&program, &metadata);
        // The old server must let go of the port first.
        self.server = None;
        let server = Process::start(Command::new(&program).current_dir(&cargo.root));
        self.server = Some(server.map_err(|error| unreadable(program.display(), error))?);
        announce(tr!("running; Ctrl-C stops", "rodando; Ctrl-C encerra"));
        Ok(())
    }

    /// Returns once files have changed and then been still, since a save may be several writes.
    fn wait_for_change(&mut self) {
        let mut has_changed = false;
        while !self.is_stopping() {
            if let Some(status) = self.server.as_mut().and_then(Process::ended) {
                self.server = None;
                announce(tr!(
                    "the app ended ({status}); waiting for a change",
                    "o app terminou ({status}); aguardando uma mudança"
                ));
            }
            let started = Instant::now();
            match self.watch.changed() {
                false if has_changed => return announce(tr!("rebuilding", "recompilando")),
                changed => has_changed = changed,
            }
            // However large the app, watching takes a small share of one core.
            sleep(PAUSE.max(started.elapsed() * 20));
        }
    }
}

fn announce(news: String) {
    terminal::aside(&format!(
        "{} {news}",
        style("trilha:").for_stderr().cyan().bold()
    ));
}
