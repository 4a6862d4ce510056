//! Results go to stdout; errors and warnings go to stderr.

use std::env;
use std::io::{self, IsTerminal, Write};

use anyhow::Result;
use console::style;

use crate::error::{Refusal, unwritable};
use crate::lang::tr;

pub fn choose_colours() {
    let wanted = env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    console::set_colors_enabled(wanted && io::stdout().is_terminal());
    console::set_colors_enabled_stderr(wanted && io::stderr().is_terminal());
}

/// Prints `text` as it is. A reader that has gone away, as `head` does, is no failure.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and(stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(unwritable("stdout", error)),
        _ => Ok(()),
    }
}

pub fn say(line: &str) -> Result<()> {
    print(&format!("{line}\n"))
}

/// Prints a line that is no part of the result.
pub fn aside(line: &str) {
    // With stderr gone there is nowhere left to report to.
    let _ = writeln!(io::stderr(), "{line}");
}

pub fn warn(message: &str) {
    let label = style(tr!("warning:", "aviso:")).for_stderr().yellow();
    aside(&format!("{} {message}", label.bold()));
}

/// The two labels are the same in every language, so that scripts can look for them.
pub fn report(error: &anyhow::Error) {
    let label = |text: &'static str| style(text).for_stderr().bold();
    aside(&format!("{} {error:#}", label("error:").red()));
    if let Some(refusal) = error.downcast_ref::<Refusal>() {
        aside(&format!("{} {}", label("help:").cyan(), refusal.help));
    }
}
