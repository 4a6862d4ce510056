"""The wait for a generated app's build."""

import shutil

from rig import build
from rig.shell import WORK, report, run, timed


def apps() -> None:
    for name, recipes in [("bare", ""), ("hooks", "webhooks"), ("everything", build.EVERY_RECIPE)]:
        folder, target = build.generate(name, recipes), WORK / "cold"
        shutil.rmtree(target, ignore_errors=True)
        run("cargo", "fetch", cwd=folder)
        cold = timed(lambda: build.compile_app(folder, "dev", target))
        page = folder / "app" / "page.rs"
        page.write_text(page.read_text().replace("html! {", 'html! { "edited"', 1))
        rebuild = timed(lambda: build.compile_app(folder, "dev", target))
        shutil.rmtree(target)
        tree = run("cargo", "tree", "--edges=normal,build", "--prefix=none", cwd=folder)
        crates = len({tuple(line.split()[:2]) for line in tree.splitlines()})
        size = build.compile_app(folder, "release").stat().st_size / (1 << 20)
        report(recipes if name == "hooks" else name, f"cold {cold:.0f} s, rebuild {rebuild:.1f} s, {crates} crates, release {size:.1f} MiB")
