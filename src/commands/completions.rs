//! `trilha completions`

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Arg, CommandFactory};
use clap_complete::aot;

use crate::cli::{Cli, Shell};
use crate::recipe::Source;
use crate::terminal;

/// Each command that takes recipes' names, and the argument that holds them.
const TAKE_RECIPES: [(&str, &str); 5] = [
    ("add", "names"),
    ("remove", "names"),
    ("update", "names"),
    ("new", "add"),
    ("ctx", "pack"),
];

pub fn run(shell: Shell) -> Result<()> {
    let names = Source::BuiltIn.names()?;
    // Offered here alone: when parsing, a name may also be one of the team's own recipes.
    let offer = |argument: Arg| argument.value_parser(PossibleValuesParser::new(&names));
    let mut command = Cli::command().mut_arg("lang", |lang| lang.value_parser(["en", "pt"]));
    for (verb, id) in TAKE_RECIPES {
        command = command.mut_subcommand(verb, |verb| verb.mut_arg(id, offer));
    }
    let generator = match shell {
        Shell::Bash => aot::Shell::Bash,
        Shell::Zsh => aot::Shell::Zsh,
        Shell::Fish => aot::Shell::Fish,
    };
    let mut script = Vec::new();
    aot::generate(generator, &mut command, "trilha", &mut script);
    let mut script = String::from_utf8(script)?;
    if matches!(shell, Shell::Fish) {
        // clap's script for fish offers only the values of flags.
        let complete = "complete -c trilha -f -n '__fish_trilha_using_subcommand";
        script += &format!("{complete} add remove update' -a '{}'\n", names.join(" "));
        script += &format!("{complete} completions' -a 'bash zsh fish'\n");
    }
    terminal::print(&script)
}
