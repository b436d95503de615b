"""Every command and option, from the CLI's own definitions."""

import inspect
from collections.abc import Iterator

import click

from paceline.cli import main

from .markdown import prose, table


def commands_page() -> list[str]:
    return [
        "# Commands",
        "What `--help` says of each command. [The CLI](../cli.md) has what they share.",
        *_sections(click.Context(main, info_name="paceline")),
    ]


def _sections(context: click.Context) -> Iterator[str]:
    command = context.command
    yield f"## `{context.command_path}`"
    yield f"```text\n{' '.join([context.command_path, *command.collect_usage_pieces(context)])}\n```"
    for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
        # By click's rule, a paragraph that starts with \b keeps its lines.
        yield f"```text{paragraph[1:]}\n```" if paragraph.startswith("\b") else prose(paragraph)
    options = [each.get_help_record(context) for each in command.params if isinstance(each, click.Option)]
    options += getattr(command, "more_options", ())
    if rows := [[f"`{names}`", prose(text)] for names, text in filter(None, options)]:
        yield table(["option", "meaning"], rows)
    if isinstance(command, click.Group):
        for name, child in sorted(command.commands.items()):
            if not child.hidden:
                yield from _sections(click.Context(child, parent=context, info_name=name))
