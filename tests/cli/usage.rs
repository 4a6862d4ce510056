use crate::support::{Folder, assert_has, exit, succeed};

#[test]
fn every_commands_help_has_an_example() {
    let scratch = Folder::empty();
    let help = scratch.ok("--help");
    let listing = help
        .split("Commands:\n")
        .nth(1)
        .unwrap()
        .lines()
        .take_while(|line| !line.is_empty());
    let commands: Vec<&str> = listing
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .collect();
    assert!(commands.len() >= 8);
    for command in commands {
        let help = scratch.ok(&format!("{command} --help"));
        assert_has(
            help.split("Example").nth(1).unwrap_or_default(),
            &format!("trilha {command}"),
        );
    }
}

#[test]
fn wrong_usage_exits_with_two() {
    for line in [
        "",
        "frobnicate",
        "new",
        "remove",
        "add x --set novalue",
        "gen --diff --json",
    ] {
        assert_eq!(exit(&mut Folder::empty().command(line), 2).0, "");
    }
}

#[test]
fn commands_work_from_any_folder_inside_the_app_or_with_c() {
    let app = Folder::app();
    let status = app.ok("status");
    assert_eq!(app.join(".trilha/runtime/src").ok("status"), status);
    assert_eq!(app.team().ok("-C ../demo/app status"), status);
    assert_has(&app.refuses("-C nowhere status"), "nowhere");
}

#[test]
fn secret_prints_a_new_key_each_time() {
    let scratch = Folder::empty();
    let key = scratch.ok("secret");
    assert_eq!(key.trim().len(), 64);
    assert_ne!(key, scratch.ok("secret"));
}

#[test]
fn a_pipe_gets_no_colour() {
    let app = Folder::app();
    assert!(
        !succeed(
            app.command("add notes --from ../team")
                .env("CLICOLOR_FORCE", "1")
        )
        .contains('\u{1b}')
    );
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(
        exit(Folder::empty().command("new demo --diff").stdout(writer), 0).1,
        ""
    );
}
