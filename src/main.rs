//! Parses the arguments, runs the command, and sets the exit code.

mod app;
mod assets;
mod cargo;
mod cli;
mod commands;
mod describe;
mod dev;
mod edit;
mod error;
mod install;
mod lang;
mod limits;
mod plan;
mod recipe;
mod routes;
mod secret;
mod syntax;
mod terminal;
mod text;

use std::env;
use std::process::ExitCode;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};

use cli::{Cli, Command};
use lang::Lang;

fn main() -> ExitCode {
    let cli = Cli::parse();
    terminal::choose_colours();
    if let Some(lang) = cli.lang.or_else(language_from_environment) {
        lang::prefer(lang);
    }
    match stacker::grow(limits::STACK_BYTES, || run(cli)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::report(&error);
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli) -> Result<()> {
    if let Some(folder) = &cli.folder {
        env::set_current_dir(folder).map_err(|error| error::unreadable(folder.display(), error))?;
    }
    match cli.command {
        Command::New(args) => commands::new::run(&args),
        Command::Init(output) => commands::init::run(&output),
        Command::Add(args) if args.names.is_empty() => commands::list::run(&args),
        Command::Add(args) => commands::add::run(&args, cli.lang),
        Command::Remove(args) => commands::remove::run(&args),
        Command::Update(args) => commands::update::run(&args, cli.lang),
        Command::Status(args) => commands::status::run(&args),
        Command::Gen(args) => commands::generate::run(&args),
        Command::Dev => commands::dev::run(),
        Command::Check => commands::check::run(),
        Command::Openapi(args) => commands::openapi::run(&args),
        Command::Ctx(args) => commands::ctx::run(&args),
        Command::Completions { shell } => commands::completions::run(shell),
        Command::Secret => terminal::say(&secret::generate()?),
    }
}

fn language_from_environment() -> Option<Lang> {
    let value = env::var("TRILHA_LANG")
        .ok()
        .filter(|value| !value.trim().is_empty())?;
    let usage_error = |fault| {
        Cli::command().error(
            ErrorKind::InvalidValue,
            format!("TRILHA_LANG={value}: {fault}"),
        )
    };
    Some(Lang::parse(&value).unwrap_or_else(|fault| usage_error(fault).exit()))
}
