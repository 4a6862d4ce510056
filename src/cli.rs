//! The arguments, and nothing else.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::lang::{Lang, tr};

/// Writes production features, such as signed webhooks, into a Rust web app
#[derive(Parser)]
#[command(version, after_help = "Example:\n  trilha new shop --add webhooks")]
pub struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR")]
    pub folder: Option<PathBuf>,

    /// The language of messages and screens [default: TRILHA_LANG, the app's, or en]
    #[arg(long, global = true, value_name = "en|pt", value_parser = Lang::parse)]
    pub lang: Option<Lang>,

    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Make a new app
    #[command(after_help = "Example:\n  trilha new shop --add webhooks")]
    New(New),

    /// Make an existing axum crate ready for recipes
    #[command(after_help = "Example:\n  trilha init --dry-run")]
    Init(Output),

    /// Add recipes to the app, or list them
    #[command(
        after_help = "Example:\n  trilha add webhooks --at admin --set events=order.paid,order.refunded"
    )]
    Add(Add),

    /// Undo recipes
    #[command(after_help = "Example:\n  trilha remove webhooks")]
    Remove(Remove),

    /// Merge newer templates and the newer runtime into the app
    #[command(after_help = "Example:\n  trilha update --diff")]
    Update(Update),

    /// Show what is installed, edited, missing or behind
    #[command(after_help = "Example:\n  trilha status --check")]
    Status(Status),

    /// Rewrite src/trilha_gen.rs from the folders
    #[command(after_help = "Example:\n  trilha gen --check")]
    Gen(Gen),

    /// Run the app, and rebuild and restart it on each change
    #[command(after_help = "Example:\n  PORT=8080 trilha dev")]
    Dev,

    /// Check the router, the formatting, the lints and the tests
    #[command(after_help = "Example:\n  trilha check")]
    Check,

    /// Print the app's OpenAPI 3.1 document
    #[command(after_help = "Example:\n  trilha openapi -o openapi.json")]
    Openapi(Openapi),

    /// Print a map of the app, or a recipe's page, for a person or a coding assistant
    #[command(after_help = "Example:\n  trilha ctx --pack webhooks > llms.txt")]
    Ctx(Ctx),

    /// Print a script that completes commands, flags and recipe names
    #[command(after_help = "Example:\n  eval \"$(trilha completions bash)\"")]
    Completions {
        #[arg(ignore_case = true)]
        shell: Shell,
    },

    /// Print a new key for TRILHA_SECRET or TRILHA_ADMIN_TOKEN
    #[command(after_help = "Example:\n  export TRILHA_SECRET=$(trilha secret)")]
    Secret,
}

/// How a plan is shown, and whether it is applied.
#[derive(Args, Default)]
pub struct Output {
    /// List the changes and write nothing
    #[arg(long)]
    pub dry_run: bool,

    /// Print the changes as a diff for `git apply`, and write nothing
    #[arg(long, conflicts_with = "json")]
    pub diff: bool,

    /// Print the changes as JSON
    #[arg(long)]
    pub json: bool,
}

/// Where recipes come from, and their parameters.
#[derive(Args)]
pub struct Inputs {
    /// Give a recipe's parameter a value
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,

    /// Take recipes from a folder or repository with recipes/ and templates/
    #[arg(long, value_name = "DIR|GIT_URL")]
    pub from: Option<String>,
}

/// What `new` and `add` take about the recipes that they add.
#[derive(Args)]
pub struct Placement {
    /// Put screens under this folder of app/
    #[arg(long, value_name = "DIR")]
    pub at: Option<String>,

    #[command(flatten)]
    pub inputs: Inputs,
}

#[derive(Args)]
pub struct New {
    /// The app's folder, which also names its package
    pub dir: PathBuf,

    /// Recipes to start with
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = recipe_name)]
    pub add: Vec<String>,

    #[command(flatten)]
    pub placement: Placement,

    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Add {
    /// The recipes; with none, they are listed
    #[arg(value_name = "NAME", value_delimiter = ',', value_parser = recipe_name)]
    pub names: Vec<String>,

    /// List the recipes, marking those installed
    #[arg(long, conflicts_with = "names")]
    pub list: bool,

    #[command(flatten)]
    pub placement: Placement,

    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Remove {
    /// The recipes
    #[arg(value_name = "NAME", required = true, value_delimiter = ',', value_parser = recipe_name)]
    pub names: Vec<String>,

    /// Delete their files even if you edited them
    #[arg(long)]
    pub force: bool,

    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Update {
    /// The recipes; with none, all of them and the runtime
    #[arg(value_name = "NAME", value_delimiter = ',', value_parser = recipe_name)]
    pub names: Vec<String>,

    #[command(flatten)]
    pub inputs: Inputs,

    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Status {
    /// Fail if anything is behind or has an unresolved conflict
    #[arg(long)]
    pub check: bool,

    /// Print the status as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args, Default)]
pub struct Gen {
    /// Fail if the file is out of date, and write nothing
    #[arg(long)]
    pub check: bool,

    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Openapi {
    /// Write it to FILE
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Fail if FILE, or else the app's openapi.json, is out of date, and write nothing
    #[arg(long)]
    pub check: bool,
}

#[derive(Args)]
pub struct Ctx {
    /// Print a recipe's page as llms.txt; with no NAME, those of the installed recipes
    #[arg(long, value_name = "NAME", value_parser = recipe_name)]
    pub pack: Option<Option<String>>,

    /// Print it as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}

fn recipe_name(text: &str) -> Result<String, String> {
    Ok(text.trim().to_owned())
}

fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text
        .split_once('=')
        .ok_or_else(|| tr!("write it as NAME=VALUE", "escreva como NOME=VALOR"))?;
    Ok((name.trim().to_owned(), value.to_owned()))
}
