//! Generated apps, compiled. Each has a name of its own, or cargo could take one for another.

use crate::compiler::{assert_passes, cargo};
use crate::support::{Folder, assert_has, built_in_recipes, documented};

fn every_recipe() -> String {
    let names: Vec<String> = built_in_recipes()
        .into_iter()
        .map(|(name, _)| name)
        .collect();
    names.join(",")
}

#[test]
fn a_bare_app_passes_inside_another_workspaces_folder() {
    let outer = Folder::empty();
    outer.copy_fixture("adopted/workspace");
    outer.ok("new tools/bare");
    assert_has(
        &assert_passes(&outer.join("tools/bare")),
        "the_home_page_opens ... ok",
    );
}

#[test]
fn each_recipe_passes_with_only_its_prerequisites() {
    for (name, all) in built_in_recipes() {
        println!("{name}");
        assert_passes(&Folder::named_app(
            &format!("only-{name}"),
            &format!("--add {}", all.join(",")),
        ));
    }
}

// The names sort before and after every crate that tests import, and one is as long as allowed,
// since rustfmt's order and wrapping depend on them.

#[test]
fn all_recipes_pass_together() {
    assert_passes(&Folder::named_app(
        "a",
        &format!("--add {}", every_recipe()),
    ));
}

#[test]
fn all_recipes_pass_together_under_another_folder_and_in_portuguese() {
    let options = format!("--add {} --at painel/admin --lang pt", every_recipe());
    assert_passes(&Folder::named_app(
        "zzzz-um-nome-de-app-bem-comprido",
        &options,
    ));
}

#[test]
fn the_routing_showcase_and_the_documented_examples_pass() {
    let app = Folder::named_app("showcase", "");
    app.copy_fixture("showcase");
    for path in [
        "app/products/id_/page.rs",
        "app/api/ping/route.rs",
        "app/api/ping/kind.rs",
        "app/products/layout.rs",
        "app/api/middleware.rs",
    ] {
        app.write(path, documented("app.md", &format!("`{path}`:")));
    }
    for path in [
        "recipes/greeting.toml",
        "templates/greeting/mod.rs.j2",
        "templates/greeting/page.rs.j2",
        "templates/greeting/test.rs.j2",
    ] {
        app.join("../our-recipes").write(
            path,
            documented("writing-recipes.md", &format!("`{path}`:")),
        );
    }
    let command = documented("writing-recipes.md", "Add it to an app");
    app.ok(command.strip_prefix("trilha ").unwrap());
    let tests = assert_passes(&app);
    assert_has(&tests, "the_page_greets ... ok");
    assert_has(&tests, "wrapped_innermost_first ... ok");
}

#[test]
fn two_apps_build_in_one_workspace() {
    let workspace = Folder::empty();
    workspace.write(
        "Cargo.toml",
        "[workspace]\nmembers = [\"left\", \"apps/*\"]\nresolver = \"3\"\n",
    );
    workspace.ok("new left");
    assert_has(
        &workspace.ok("new apps/right"),
        "add \"apps/right/.trilha\"",
    );
    workspace.append("Cargo.toml", "exclude = [\"apps/right/.trilha\"]\n");
    let members = cargo(&workspace, &["tree --workspace --depth 0"]);
    assert!(!members.contains("trilha-runtime-right"), "{members}");
    assert_eq!(
        assert_passes(&workspace)
            .matches("the_home_page_opens ... ok")
            .count(),
        2
    );
}
