"""Lets a command take Caliper's `--caliper-…` flags in place of manifests.

They cannot all be declared, since each connector may define its own.
"""

import re

import click

_FLAG = re.compile(r"--(?P<no>no-)?caliper[-_](?P<name>[^=]+)(=(?P<value>.*))?", re.IGNORECASE | re.DOTALL)
_KEY = "paceline.caliper_flags"
_HELP = [
    ("--caliper-benchconfig FILE", "In place of FILE...: Caliper's benchmark file, with its JavaScript."),
    ("--caliper-networkconfig FILE", "Caliper's network file."),
    ("--caliper-workspace DIR", "Where those paths start. The current folder by default."),
    ("--caliper-SETTING VALUE", "Any other of Caliper's settings. A note names those that have no effect."),
]


class WithCaliperFlags(click.Command):
    """Takes those flags out before click parses the rest."""

    more_options = _HELP

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_KEY], others = take_flags(args)
        return super().parse_args(ctx, others)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Caliper's options"):
            formatter.write_dl(self.more_options)


def given_flags() -> dict[str, str]:
    """The running command's flags, by their names without `--caliper-`."""
    return dict(click.get_current_context().meta.get(_KEY, {}))


def take_flags(arguments: list[str]) -> tuple[dict[str, str], list[str]]:
    """Caliper's flags, and the other arguments."""
    flags, others, words = {}, [], arguments[::-1]
    while words and words[-1] != "--":
        if not (flag := _FLAG.fullmatch(word := words.pop())):
            others.append(word)
            continue
        value = "false" if flag["no"] else flag["value"]
        if value is None:
            # As in Caliper, a flag takes the next word unless that is a flag too.
            has_value = words and not re.match(r"-\D", words[-1])
            value = words.pop() if has_value else "true"
        flags[flag["name"].lower().replace("_", "-")] = value
    return flags, others + words[::-1]
