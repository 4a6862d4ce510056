"""The CLI, and apps that it generates."""

import functools
import os
import shutil
from pathlib import Path

from .shell import REPOSITORY, WORK, run

EVERY_RECIPE = ",".join(sorted(path.stem for path in (REPOSITORY / "recipes").glob("*.toml")))


@functools.cache
def cli(profile: str = "release") -> Path:
    run("cargo", "build", "--profile", profile, "--bin", "trilha", cwd=REPOSITORY)
    return REPOSITORY / "target" / folder_of(profile) / "trilha"


def folder_of(profile: str) -> str:
    return "debug" if profile == "dev" else profile


def generate(name: str, recipes: str, profile: str = "release") -> Path:
    """A new app, on the versions of the workspace's lock."""
    folder = WORK / name
    shutil.rmtree(folder, ignore_errors=True)
    run(cli(profile), "new", folder, *(["--add", recipes] if recipes else []))
    shutil.copy(REPOSITORY / "Cargo.lock", folder)
    return folder


def compile_app(folder: Path, profile: str, target: Path = WORK / "target") -> Path:
    environment = os.environ | {"CARGO_TARGET_DIR": str(target)}
    run("cargo", "build", "--profile", profile, cwd=folder, env=environment)
    return target / folder_of(profile) / folder.name


@functools.cache
def sender() -> Path:
    """A release build of an app with `webhooks-api`, and a route that times `emit`."""
    folder = generate("sender", "webhooks,webhooks-api")
    shutil.copytree(REPOSITORY / "benches" / "app", folder, dirs_exist_ok=True)
    run(cli(), "gen", cwd=folder)
    return compile_app(folder, "release")


@functools.cache
def everything() -> Path:
    return compile_app(generate("everything", EVERY_RECIPE), "release")
