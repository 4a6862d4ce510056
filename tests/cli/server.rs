//! A compiled app, running.

use std::fs::File;
use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Stdio};

use crate::compiler::target;
use crate::support::Folder;

/// It is killed when dropped. Its log is the file `log` in the app's folder.
pub struct Server {
    pub process: Child,
    /// `host:port`, which ends the first line that it prints.
    pub address: String,
    pub output: Lines<BufReader<ChildStdout>>,
}

impl Server {
    /// Starts `binary` on a free port, with `variables` and the app's `.env` alone.
    pub fn start(app: &Folder, binary: &str, variables: &[(&str, &str)]) -> Self {
        let mut command = app.program(target().join("debug").join(binary).to_str().unwrap());
        command
            .env_clear()
            .env("PORT", "0")
            .envs(variables.iter().copied());
        let log = File::create(app.path.join("log")).unwrap();
        let mut process = command.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let mut output = BufReader::new(process.stdout.take().unwrap()).lines();
        let first = output
            .next()
            .unwrap_or_else(|| panic!("{}", app.read("log")));
        let address = first.unwrap().rsplit([' ', '/']).next().unwrap().to_owned();
        Self {
            process,
            address,
            output,
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
