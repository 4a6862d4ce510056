"""The CLI's commands, by themselves and beside other scaffolders."""

import json
import shutil
import statistics
import tempfile
from pathlib import Path

from rig import build
from rig.shell import WORK, report, run

HANDLER = 'use axum::Json;\n\n/// Answers.\npub async fn get() -> Json<&\'static str> {\n    Json("ok")\n}\n'
SETUP_LINE = "crate::internal::billing::setup(app)?;"


def milliseconds(folder: Path, commands: list[str], prepare: str = "true", runs: int = 21) -> list[float]:
    """The median time of each command, process start included."""
    with tempfile.NamedTemporaryFile() as results:
        options = ["-N", "--warmup=2", f"--runs={runs}", f"--prepare=sh -c '{prepare}'", f"--export-json={results.name}"]
        run("hyperfine", *options, *commands, cwd=folder)
        return [result["median"] * 1000 for result in json.load(results)["results"]]


def commands() -> None:
    trilha = build.cli()
    for routes in (10, 1000, 10_000):
        app = build.generate("routes", "")
        for index in range(routes):
            folder = app / "app" / f"group{index // 50}" / f"item{index}"
            folder.mkdir(parents=True)
            (folder / "route.rs").write_text(HANDLER)
        run(trilha, "gen", cwd=app)
        runs = 21 if routes < 10_000 else 7
        add, remove = f"{trilha} add webhooks", f"{trilha} remove webhooks"
        times = {
            "add": milliseconds(app, [add], f"{remove} || true", runs)[0],
            "remove": milliseconds(app, [remove], add, runs)[0],
        }
        run(*add.split(), cwd=app)
        reading = ["update", "status", "gen", "ctx"]
        times |= zip(reading, milliseconds(app, [f"{trilha} {command}" for command in reading], runs=runs))
        report(f"{routes:,} routes", ", ".join(f"{command} {time:.1f}" for command, time in times.items()) + " ms")

    app = build.generate("everything-timed", build.EVERY_RECIPE)
    reading = ["status", "gen", "ctx"]
    times = dict(zip(reading, milliseconds(app, [f"{trilha} {command}" for command in reading])))
    report("every recipe", ", ".join(f"{command} {time:.1f}" for command, time in times.items()) + " ms")
    report("new", f"{milliseconds(WORK, [f'{trilha} new fresh'], 'rm -rf fresh')[0]:.1f} ms")


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def template(name: str) -> str:
    return "".join(f'pub const LINE_{line}: &str = "{name} {line}";\n' for line in range(150))


def rivals() -> None:
    """The same job for each: six templates of 150 lines, and one line inserted into `app/setup.rs`."""
    tools = WORK / "rivals"
    run("cargo", "install", "--locked", "--root", tools, "cargo-generate@0.23.5")
    run("npm", "install", "--prefix", tools, "hygen@6")
    app, sources = build.generate("contest", ""), WORK / "contest-templates"
    shutil.rmtree(sources, ignore_errors=True)

    manifest = f'summary = "Billing"\nsetup = ["{SETUP_LINE}"]\n[params]\nname = {{ kind = "name", help = "A name" }}\n'
    hygen = app / "_templates" / "billing" / "new"
    for file in ["mod.rs", *(f"part{index}.rs" for index in range(5))]:
        manifest += f'[[files]]\ntemplate = "{file}.j2"\nto = "internal/billing/{file}"\n'
        write(sources / "templates" / "billing" / f"{file}.j2", template("{{ name }}"))
        write(sources / "liquid" / file, template("{{ project-name }}"))
        write(hygen / f"{file}.t", f"---\nto: internal/billing/{file}\n---\n{template('<%= name %>')}")
    write(sources / "recipes" / "billing.toml", manifest)
    write(hygen / "setup.t", f"---\ninject: true\nto: app/setup.rs\nbefore: Ok\\(\\(\\)\\)\n---\n    {SETUP_LINE}")

    # cargo-generate makes a project of its own, so it gets an empty folder.
    elsewhere = tempfile.mkdtemp()
    contenders = {
        "trilha": f"{build.cli()} add billing --from {sources} --set name=billing",
        "cargo-generate (inserts no line)": f"{tools}/bin/cargo-generate generate --path {sources}/liquid --name billing --vcs none --destination {elsewhere}",
        "hygen": f"{tools}/node_modules/.bin/hygen billing new --name billing",
    }
    run("git", "init", cwd=app)
    run("git", "add", "--all", cwd=app)
    reset = f"git checkout -q . && git clean -qfd && rm -rf {elsewhere}/billing"
    # They take turns, since the machine's speed drifts and Trilha's runs are over in a moment.
    rounds = [milliseconds(app, list(contenders.values()), reset, runs=7) for _ in range(7)]
    times = [statistics.median(each) for each in zip(*rounds)]
    shutil.rmtree(elsewhere)
    for name, time in zip(contenders, times):
        report(name, f"{time:.1f} ms, {time / times[0]:.1f}x")
