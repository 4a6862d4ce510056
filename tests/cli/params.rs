use crate::support::{Folder, assert_has, succeed};

fn set(app: &Folder, recipe: &str, assignment: &str) -> std::process::Command {
    let mut command = app.command(&format!("add {recipe} --from ../team --set"));
    command.arg(assignment);
    command
}

#[test]
fn ordinary_text_goes_into_a_string() {
    let app = Folder::app();
    succeed(&mut set(
        &app,
        "notes",
        "greeting = Olá, <you> & 'yours' = 100%! ",
    ));
    assert_has(
        &app.read("app/notes/page.rs"),
        "\"Olá, <you> & 'yours' = 100%!\"",
    );
}

#[test]
fn names_become_a_list_whatever_the_spacing() {
    let app = Folder::app();
    succeed(&mut set(
        &app,
        "notes",
        "topics=order.paid, order_item.2fa-sent,",
    ));
    let module = app.read("internal/notes/mod.rs");
    assert_has(&module, "/// `order.paid`\npub struct OrderPaid;");
    assert_has(
        &module,
        "/// `order_item.2fa-sent`\npub struct OrderItem2faSent;",
    );
}

#[test]
fn names_that_cannot_be_distinct_types_are_refused() {
    let app = Folder::app();
    for names in [
        "", "a.b,a_b", "a.b,a.b", "2fa.sent", "a..b", "self", "result", "a b", "a\".b",
    ] {
        assert_has(
            &app.refuses_command(&mut set(&app, "notes", &format!("topics={names}"))),
            "is not a value for `topics`",
        );
    }
}

#[test]
fn a_value_that_would_become_code_is_refused() {
    let app = Folder::app();
    let cases = [
        ("x.rs", "const A: &str = \"{{ v }}\";", "\"; fn f() {} //"),
        ("x.rs", "const A: &str = \"{{ v }}\";", "ends\\"),
        ("x.rs", "// {{ v }}", "a\nmod b;"),
        ("x.rs", "/* {{ v }} */", "*/ mod b; /*"),
        ("x.rs", "const A: u8 = {{ v }};", "1; mod b"),
        ("x.toml", "a = '{{ v }}'", "x' # "),
        ("x.toml", "a = ['{{ v }}']", "x', 'y"),
        ("x.sql", "SELECT '{{ v }}';", "x'; SELECT '"),
        ("docs/{{ v }}.md", "", "a/b"),
        ("docs/{{ v }}/x.md", "", "../.."),
    ];
    for (to, template, value) in cases {
        app.recipe("open", "[params]\nv = {}", to, template);
        println!("{template} with {value}");
        app.refuses_command(&mut set(&app, "open", &format!("v={value}")));
        app.add("open --set v=1 --dry-run");
    }
    app.recipe(
        "open",
        "setup = ['f(app, {{ v }});']\n[params]\nv = {}",
        "x",
        "",
    );
    assert_has(
        &app.refuses_command(&mut set(&app, "open", "v=1, g()")),
        "app/setup.rs",
    );
}

#[test]
fn a_value_is_never_read_as_a_template() {
    let app = Folder::app();
    app.refuses_command(&mut set(&app, "notes", "greeting={{ package }}"));
}

#[test]
fn an_unknown_or_missing_parameter_is_named() {
    let app = Folder::app();
    assert_has(
        &app.refuses_to_add("notes --set greting=Hi"),
        "did you mean `greeting`?",
    );
    app.recipe(
        "open",
        "[params]\ntable = { kind = 'name', help = 'where rows go' }",
        "x",
        "{{ table | snake_case }}",
    );
    assert_has(
        &app.refuses_to_add("open"),
        "open needs a value for `table` (where rows go)",
    );
    app.refuses_to_add("open --set table=a.b");
    app.add("open --set table=Order-Items");
    assert_eq!(app.read("x"), "order_items");
}
