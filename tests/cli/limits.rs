use crate::support::{Folder, TRILHA, assert_has};

const MIB: usize = 1 << 20;

/// `trilha add`, with 512 MiB of address space and 30 seconds of processor time.
fn capped(app: &Folder, recipe: &str) -> std::process::Command {
    let mut shell = app.program("sh");
    let script = format!("ulimit -v 524288; ulimit -t 30; exec \"$0\" add {recipe} --from ../team");
    shell.args(["-c", &script, TRILHA]);
    shell
}

#[track_caller]
fn assert_refused(app: &Folder, recipe: &str, cause: &str) {
    assert_has(&app.refuses_command(&mut capped(app, recipe)), cause);
}

/// Expressions that nest `depth` deep, each by another construct.
fn nestings(depth: usize) -> Vec<String> {
    let around = |open: &str, core: &str, close: &str| {
        format!("{}{core}{}", open.repeat(depth), close.repeat(depth))
    };
    vec![
        around("(", "1", ")"),
        around("{", "1", "}"),
        around("[", "1", "]"),
        around("!", "x", ""),
        around("-", "x", ""),
        format!("f::<{}>()", around("A<B, ", "C", ">")),
        format!("m!{}", around("(", "", ")")),
    ]
}

/// Expressions of about `tokens` tokens, which a parser recurses on with no bracket in sight.
fn chains(tokens: usize) -> Vec<String> {
    let chain = |link: &str, size: usize, end: &str| link.repeat(tokens / size) + end;
    vec![
        chain("return ", 1, "1"),
        chain("&mut ", 2, "x"),
        chain("a = ", 2, "1"),
        chain("|a, b| ", 5, "1"),
        chain("if a {} else ", 4, "{}"),
        chain("1 + ", 2, "1"),
        chain(".. ", 2, "1"),
        "x".to_owned() + &chain("?", 1, ""),
        "x as ".to_owned() + &chain("fn() -> ", 4, "u8"),
        chain("match ", 2, "x") + &" {}".repeat(tokens / 2),
    ]
}

fn set_up_with(app: &Folder, expression: &str) {
    app.write(
        "app/setup.rs",
        format!("pub fn setup(app: &mut App) -> R {{\n    let _ = {expression};\n    Ok(())\n}}\n"),
    );
}

#[test]
fn source_nested_past_the_limit_is_refused_at_its_place() {
    let app = Folder::app();
    for expression in [nestings(129), nestings(50_000), chains(100_000)].concat() {
        set_up_with(&app, &expression);
        let error = app.refuses_command(&mut capped(&app, "audit"));
        assert!(
            error.starts_with("error: app/setup.rs:2:")
                && error.contains("nesting is over the limit"),
            "{error}"
        );
    }
}

#[test]
fn a_route_nested_past_the_limit_is_refused_at_its_place() {
    let app = Folder::app();
    app.append("app/page.rs", &format!("pub fn {}", nestings(500_000)[0]));
    assert_refused(&app, "audit", "over the limit of 128 levels");
}

#[test]
fn source_just_within_the_limit_is_edited() {
    let app = Folder::app();
    for expression in [nestings(125), chains(4_000)].concat() {
        set_up_with(&app, &expression);
        let output = capped(&app, "audit --dry-run").output().unwrap();
        assert!(output.status.success(), "{expression:.40}: {output:?}");
    }
}

#[test]
fn long_flat_source_is_not_taken_for_nesting() {
    let app = Folder::app();
    app.write(
        "app/setup.rs",
        "//! A line of docs.\n".repeat(2_000) + &app.read("app/setup.rs"),
    );
    app.append(
        "app/setup.rs",
        &"/// Docs.\nfn f(a: Vec<u8>) -> bool { a.len() < 3 }\n".repeat(2_000),
    );
    app.append(
        "app/setup.rs",
        &format!("const A: &[i8] = &[{}];", "-1, ".repeat(10_000)),
    );
    app.append(
        "app/setup.rs",
        &format!("fn g() {{ html! {{ {} }} }}", "a.b ".repeat(10_000)),
    );
    app.add("audit");
}

#[test]
fn a_file_over_four_mebibytes_is_refused_by_name() {
    for path in [
        "app/setup.rs",
        "app/page.rs",
        "Cargo.toml",
        "../team/recipes/notes.toml",
        "../team/templates/notes/page.rs.j2",
    ] {
        let app = Folder::app();
        app.append(path, &"\n".repeat(4 * MIB));
        assert_refused(
            &app,
            "notes",
            &format!(
                "{} is over the limit of 4 MiB",
                path.trim_start_matches("../team/")
            ),
        );
    }
}

#[test]
fn deep_toml_and_deep_folders_are_refused() {
    let app = Folder::app();
    app.recipe("deep", &format!("setup = {}", "[".repeat(100_000)), "x", "");
    assert_refused(&app, "deep", "recipes/deep.toml:2:");
    app.write(&format!("app/{}page.rs", "a/".repeat(129)), "");
    assert_refused(&app, "audit", "over the limit of 128 levels");
}

#[test]
fn a_template_that_runs_away_is_stopped() {
    let app = Folder::app();
    let loops = |body: &str| {
        format!(
            "{{% for a in range(99999) %}}{{% for b in range(99999) %}}{body}{{% endfor %}}{{% endfor %}}"
        )
    };
    let cases = [
        (loops(&"x".repeat(1000)), "over the limit of 4 MiB"),
        (loops(""), "over the limit of 2000000 steps"),
        ("{% include 'wild/file.j2' %}".to_owned(), "recursion limit"),
        ("{% if true %}".repeat(50_000), "templates/wild/file.j2:1"),
        (
            format!("{{{{ {}1 }}}}", "(".repeat(50_000)),
            "templates/wild/file.j2:1",
        ),
        (
            format!("{{{{ {}1 }}}}", "-".repeat(500_000)),
            "templates/wild/file.j2:1",
        ),
        (
            format!("{{{{ {}1 }}}}", "1 + ".repeat(500_000)),
            "templates/wild/file.j2:1",
        ),
        (
            format!(
                "{{% if a %}}{}{{% endif %}}",
                "{% elif a %}".repeat(200_000)
            ),
            "templates/wild/file.j2:1",
        ),
    ];
    for (template, cause) in cases {
        app.recipe("wild", "", "out.txt", &template);
        assert_refused(&app, "wild", cause);
    }
}

#[test]
fn a_recipe_that_hoards_memory_is_stopped() {
    let app = Folder::app();
    let grow = |from: &str, step: &str| {
        format!(
            "{{% set n = namespace(v={from}) %}}{{% for i in range(9999) %}}{{% set n.v = {step} %}}{{% endfor %}}"
        )
    };
    for template in [
        grow("'x'", "n.v ~ n.v"),
        grow("'xx'", "n.v | replace('x', n.v)"),
        grow("[]", "[n.v, 'x' * (9999999 + i)]"),
    ] {
        app.recipe("wild", "", "out.txt", &template);
        assert_refused(&app, "wild", "over the limit of 2000000 steps");
    }
    let line = r#""{{ 'x' * 1000000 }}();","#;
    app.recipe(
        "wild",
        &format!("setup = [{}]", line.repeat(1_000)),
        "out.txt",
        "",
    );
    assert_refused(&app, "wild", "this manifest is over the limit of 4 MiB");
}

#[test]
fn a_template_just_within_the_limits_is_rendered() {
    let app = Folder::app();
    let templates = [
        format!("{{{{ {}1 }}}}", "1 + ".repeat(2_000)),
        format!("{{{{ 'a'{} }}}}", "|upper".repeat(2_000)),
        format!("{{% if 0 %}}{}{{% endif %}}", "{% elif 0 %}".repeat(4_000)),
        "{% if 1 %}".repeat(128) + &"{% endif %}".repeat(128),
    ];
    for template in templates {
        app.recipe("tame", "", "out.txt", &template);
        let output = capped(&app, "tame --dry-run").output().unwrap();
        assert!(output.status.success(), "{template:.40}: {output:?}");
    }
}

#[test]
fn a_recipe_with_too_many_files_or_too_much_output_is_refused() {
    let app = Folder::app();
    let files = |count: usize| -> String {
        (1..count)
            .map(|n| format!("[[files]]\ntemplate = 'file.j2'\nto = 'out/{n}'\n"))
            .collect()
    };
    app.recipe("many", &files(2_001), "out/0", "");
    assert_refused(&app, "many", "many is over the limit of 2000 files");
    app.recipe("large", &files(22), "out/0", &"x".repeat(3 * MIB));
    assert_refused(
        &app,
        "large",
        "the output of large is over the limit of 64 MiB",
    );
}
