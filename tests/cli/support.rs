//! A scratch folder to run `trilha` in, and ways to look at what it did.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use assert_cmd::assert::OutputAssertExt;
use tempfile::TempDir;
use walkdir::WalkDir;

pub const TRILHA: &str = env!("CARGO_BIN_EXE_trilha");
pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// Every path below a folder with its text; a folder's path ends in `/`.
pub type Tree = BTreeMap<String, String>;

#[derive(Clone)]
pub struct Folder {
    pub path: PathBuf,
    scratch: Arc<TempDir>,
}

impl Folder {
    pub fn empty() -> Self {
        let scratch = Arc::new(TempDir::new().unwrap());
        Self {
            path: scratch.path().canonicalize().unwrap(),
            scratch,
        }
    }

    /// A new app named `demo`, with a copy of the fixture recipes beside it in `../team`.
    pub fn app() -> Self {
        let scratch = Self::empty();
        scratch.join("team").copy_fixture("team");
        scratch.ok("new demo");
        scratch.join("demo")
    }

    /// A new app with a name of its own, as one that is compiled needs.
    pub fn named_app(name: &str, options: &str) -> Self {
        let scratch = Self::empty();
        scratch.ok(&format!("new {name} {options}"));
        scratch.join(name)
    }

    pub fn join(&self, path: &str) -> Self {
        Self {
            path: self.path.join(path),
            scratch: Arc::clone(&self.scratch),
        }
    }

    /// The recipes beside an app.
    pub fn team(&self) -> Self {
        Self {
            path: self.path.with_file_name("team"),
            scratch: Arc::clone(&self.scratch),
        }
    }

    /// Fixtures' manifests end in `.in`, so that cargo does not take them for our packages.
    pub fn copy_fixture(&self, name: &str) {
        for (path, text) in tree(&Path::new(REPOSITORY).join("tests/fixtures").join(name)) {
            if !path.ends_with('/') {
                self.write(path.trim_end_matches(".in"), text);
            }
        }
    }

    /// Gives the team a recipe `name` that writes `template` to `to`.
    pub fn recipe(&self, name: &str, keys: &str, to: &str, template: &str) {
        let manifest =
            format!("summary = \"x\"\n{keys}\n[[files]]\ntemplate = \"file.j2\"\nto = \"{to}\"\n");
        self.team().write(&format!("recipes/{name}.toml"), manifest);
        self.team()
            .write(&format!("templates/{name}/file.j2"), template);
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.path.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} lacks {old:?}:\n{text}");
        self.write(path, text.replace(old, new));
    }

    pub fn append(&self, path: &str, more: &str) {
        self.write(path, self.read(path) + more);
    }

    pub fn delete(&self, path: &str) {
        fs::remove_file(self.path.join(path)).unwrap();
    }

    pub fn has(&self, path: &str) -> bool {
        self.path.join(path).exists()
    }

    pub fn tree(&self) -> Tree {
        tree(&self.path)
    }

    /// Fails with the names of the paths that are no longer as in `expected`.
    #[track_caller]
    pub fn assert_is(&self, expected: &Tree) {
        let now = self.tree();
        let changed = differences(expected, &now);
        let first = changed
            .first()
            .map(|path| (expected.get(path), now.get(path)));
        assert!(
            changed.is_empty(),
            "changed: {changed:?}\nthe first, expected and found: {first:#?}"
        );
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.path).env_remove("TRILHA_LANG");
        command
    }

    /// `trilha` with the words of `line` as its arguments.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(TRILHA);
        command.args(line.split_whitespace());
        command
    }

    /// Runs a command that must succeed, and gives its stdout.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        succeed(&mut self.command(line))
    }

    #[track_caller]
    pub fn add(&self, line: &str) -> String {
        self.ok(&format!("add {line} --from ../team"))
    }

    #[track_caller]
    pub fn refuses(&self, line: &str) -> String {
        self.refuses_command(&mut self.command(line))
    }

    #[track_caller]
    pub fn refuses_to_add(&self, line: &str) -> String {
        self.refuses(&format!("add {line} --from ../team"))
    }

    /// Runs a command that must exit 1 with `error:` and `help:`, having written nothing
    /// anywhere in the scratch folder, and gives its stderr.
    #[track_caller]
    pub fn refuses_command(&self, command: &mut Command) -> String {
        let everything = Self {
            path: self.scratch.path().to_owned(),
            ..self.clone()
        };
        let before = everything.tree();
        let (stdout, stderr) = exit(command, 1);
        assert!(
            stderr.starts_with("error: ") && stderr.contains("\nhelp: "),
            "{stderr}"
        );
        assert_eq!(stdout, "");
        everything.assert_is(&before);
        stderr
    }

    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        let mut git = self.program("git");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
        ]);
        succeed(git.args(line.split_whitespace()))
    }

    pub fn commit(&self) {
        self.git("init -q");
        self.git("add -A");
        self.git("commit -qm change");
    }

    /// Applies a diff with git, from this folder.
    pub fn git_apply(&self, diff: &str) {
        let mut git = assert_cmd::Command::from_std(self.program("git"));
        git.args(["apply", "--whitespace=nowarn"])
            .write_stdin(diff)
            .assert()
            .success();
    }
}

/// Runs a command that must exit with `code`, and gives its stdout and stderr.
#[track_caller]
pub fn exit(command: &mut Command, code: i32) -> (String, String) {
    let assert = command.assert().code(code);
    let output = assert.get_output();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    (text(&output.stdout), text(&output.stderr))
}

#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    exit(command, 0).0
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

pub fn tree(root: &Path) -> Tree {
    let entries = WalkDir::new(root)
        .min_depth(1)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != ".git");
    let entries = entries.flatten().map(|entry| {
        let path = entry
            .path()
            .strip_prefix(root)
            .unwrap()
            .to_str()
            .unwrap()
            .to_owned();
        match fs::read(entry.path()) {
            Ok(bytes) => (path, String::from_utf8_lossy(&bytes).into_owned()),
            Err(_) => (path + "/", String::new()),
        }
    });
    entries.collect()
}

pub fn differences(a: &Tree, b: &Tree) -> Vec<String> {
    let mut paths: Vec<String> = a
        .keys()
        .chain(b.keys())
        .filter(|path| a.get(*path) != b.get(*path))
        .cloned()
        .collect();
    paths.sort();
    paths.dedup();
    paths
}

pub fn snapshot(name: &str, text: &str) {
    insta::with_settings!({ snapshot_path => "../../snapshots", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

/// The command's output, then each file that it made and the diff of each that it edited.
pub fn transcript(output: &str, before: &Tree, after: &Tree) -> String {
    let mut text = output.to_owned();
    let is_shown =
        |path: &&String| !path.ends_with('/') && !path.starts_with(".trilha/") && *path != ".env";
    for path in differences(before, after).iter().filter(is_shown) {
        let body = match before.get(path) {
            Some(old) => similar::TextDiff::from_lines(old, &after[path])
                .unified_diff()
                .to_string(),
            None => after[path].clone(),
        };
        text += &format!("\n======== {path}\n{body}");
    }
    text
}

/// Each built-in recipe's name, with the recipes to add for it: its prerequisites, then itself.
pub fn built_in_recipes() -> Vec<(String, Vec<String>)> {
    fn closure(name: &str, manifests: &Tree, all: &mut Vec<String>) {
        let manifest: toml_edit::DocumentMut = manifests[&format!("{name}.toml")].parse().unwrap();
        for required in manifest
            .get("requires")
            .and_then(|list| list.as_array())
            .into_iter()
            .flatten()
        {
            closure(required.as_str().unwrap(), manifests, all);
        }
        if !all.iter().any(|known| known == name) {
            all.push(name.to_owned());
        }
    }
    let manifests = tree(&Path::new(REPOSITORY).join("recipes"));
    let names = manifests
        .keys()
        .filter_map(|file| file.strip_suffix(".toml"));
    let recipes = names.map(|name| {
        let mut all = Vec::new();
        closure(name, &manifests, &mut all);
        (name.to_owned(), all)
    });
    recipes.collect()
}

/// The fenced block that follows the first mention of `after` in a page of the docs.
pub fn documented(page: &str, after: &str) -> String {
    let page = fs::read_to_string(Path::new(REPOSITORY).join("docs").join(page)).unwrap();
    let rest = page
        .split_once(after)
        .unwrap_or_else(|| panic!("the page lacks {after:?}"))
        .1;
    rest.split("```")
        .nth(1)
        .unwrap()
        .split_once('\n')
        .unwrap()
        .1
        .to_owned()
}
