//! Each script, loaded by its real shell with the documented line.

use std::env;
use std::path::Path;

use crate::support::{Folder, TRILHA, assert_has, documented, succeed};

const CASES: [(&str, &str); 7] = [
    ("trilha ope", "openapi"),
    ("trilha add webhooks-a", "webhooks-api"),
    ("trilha add connections channel-w", "channel-whatsapp"),
    ("trilha remove receive-str", "receive-stripe"),
    ("trilha new shop --add conn", "connections"),
    ("trilha ctx --pack inb", "inbox"),
    ("trilha add --dry", "--dry-run"),
];

/// Runs `script` with the documented line in `$LOAD`, and each case's start in `$TYPED`.
fn assert_completes(shell: &str, script: &str) {
    let scratch = Folder::empty();
    let folder = Path::new(TRILHA).parent().unwrap().display();
    for (typed, completed) in CASES {
        let mut command = scratch.program(shell);
        command
            .args(["-c", script])
            .env("HOME", &scratch.path)
            .env("PATH", format!("{folder}:{}", env::var("PATH").unwrap()))
            .env(
                "LOAD",
                documented("tools.md", &format!("For {shell},")).trim(),
            )
            .env("TYPED", typed);
        assert_has(&succeed(&mut command), completed);
    }
}

#[test]
fn bash_completes_commands_flags_and_recipes() {
    assert_completes(
        "bash",
        r#"eval "$LOAD"; COMP_WORDS=($TYPED); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _trilha trilha "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD-1]}"
        echo "${COMPREPLY[@]}""#,
    );
}

#[test]
#[ignore = "needs zsh"]
fn zsh_completes_commands_flags_and_recipes() {
    // zsh completes only at a terminal. Once it has, `trilha` is made to echo its arguments.
    assert_completes(
        "zsh",
        r#"zmodload zsh/zpty; zpty shell zsh -f -i
        zpty -w shell 'autoload compinit; compinit -u; eval "$LOAD"; trilha() { echo "$@"; exit }; echo rea""dy'
        zpty -r shell output '*ready*'
        zpty -w shell "$TYPED"$'\t'
        zpty -r shell; true"#,
    );
}

#[test]
#[ignore = "needs fish"]
fn fish_completes_commands_flags_and_recipes() {
    assert_completes("fish", "eval $LOAD; complete --do-complete $TYPED");
}
