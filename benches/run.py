#!/usr/bin/env python3
"""Runs the benchmarks: all of them, or the groups that are named. See docs/performance.md."""

import argparse
import resource
from collections.abc import Callable

from cases import builds, cli, delivery, intake, scale

GROUPS: dict[str, Callable[[], None]] = {
    "delivery": delivery.headline,
    "latency": delivery.latency,
    "shapes": delivery.shapes,
    "emit": delivery.from_rust,
    "fairness": scale.fairness,
    "history": scale.history,
    "intake": intake.providers,
    "inbox-history": intake.history,
    "cli": cli.commands,
    "rivals": cli.rivals,
    "builds": builds.apps,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    names: list[str] = parser.parse_args().groups or list(GROUPS)
    if unknown := set(names) - set(GROUPS):
        parser.error(f"no such group: {', '.join(unknown)}")
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    for name in names:
        print(f"\n## {name}", flush=True)
        GROUPS[name]()


if __name__ == "__main__":
    main()
