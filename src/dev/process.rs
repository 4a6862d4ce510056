//! A process that ends, with all that it started, when it is dropped or `trilha` dies.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

/// How long a process may take to finish its work once asked to stop.
const GRACE: Duration = Duration::from_secs(2);

pub struct Process {
    child: Child,
    /// Leads the child's process group, and ends it if its pipe from `trilha` closes. No handler
    /// of ours could do that after a SIGKILL.
    guard: Child,
}

impl Process {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let seconds = GRACE.as_secs();
        let script =
            format!("trap '' TERM HUP; read _; kill -TERM 0; sleep {seconds}; kill -KILL 0");
        let mut guard = Command::new("/bin/sh");
        guard.args(["-c", &script]).process_group(0);
        guard
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut guard = guard.spawn()?;
        // Outside the terminal's own group, a read from it would suspend the child.
        command
            .stdin(Stdio::null())
            .process_group(guard.id().cast_signed());
        match command.spawn() {
            Ok(child) => Ok(Self { child, guard }),
            Err(error) => guard.kill().and(guard.wait()).and(Err(error)),
        }
    }

    /// How it ended, if it has.
    pub fn ended(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // These fail only for a process that has already gone.
        let group = Pid::from_child(&self.guard);
        let _ = kill_process_group(group, Signal::TERM);
        let asked = Instant::now();
        while self.ended().is_none() && asked.elapsed() < GRACE {
            sleep(Duration::from_millis(2));
        }
        let _ = kill_process_group(group, Signal::KILL);
        let _ = self.child.kill();
        let _ = (self.child.wait(), self.guard.wait());
    }
}
