"""The command group. Each command's module is imported only when it is used."""

import errno
from importlib import import_module
from typing import Any

import click

from supervisor.plain import one_line
from supervisor.problem import Problem
from supervisor.version import VERSION

# Heading → command → its module in this package.
COMMANDS = {
    "Supervise agents": {
        "run": "run",
        "cancel": "keep",
        "acp": "acp",
        "install": "install",
        "uninstall": "install",
        "demo": "demo",
    },
    "See what they are doing": {name: name for name in ("status", "top", "why", "log", "report")},
    "Answer them": {"inbox": "inbox"}
    | dict.fromkeys(("reply", "approve", "reject", "pause", "resume", "dismiss"), "orders")
    | {"notify": "notify"},
    "Check heeler's judgement": {"classify": "classify", "replay": "replay"},
    "Look after the daemon": {
        "serve": "daemon",
        "stop": "daemon",
        "service": "service",
        "doctor": "doctor",
        "config": "config",
        "schema": "config",
    },
}
MODULES = {name: module for group in COMMANDS.values() for name, module in group.items()}
MODULES["adapter"] = "adapter"  # for agents, so it is under no heading
MODULES["keep"] = "keep"  # and this is for heeler itself

EXAMPLES = """\b
Examples:
  heeler demo                    watch a scripted agent being supervised
  heeler run pi                  supervise one pi
  heeler install pi              supervise every pi
  heeler inbox                   what needs you
  heeler reply api "use Redis"   answer the session in the folder `api`
  heeler why my-project          the last decision, and what happens next
"""


class Heeler(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        command: click.Command = getattr(
            import_module(f"supervisor.cli.{MODULES[cmd_name]}"), cmd_name
        )
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in COMMANDS.items():
            commands = [(name, self.get_command(ctx, name)) for name in names]
            with formatter.section(heading):
                formatter.write_dl(
                    [(f"{n:<10}", c.get_short_help_str(64)) for n, c in commands if c]
                )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (Problem, OSError) as error:
            if isinstance(error, OSError) and error.errno == errno.EPIPE:
                raise  # click ends quietly when the reader of a pipe has had enough
            click.echo(f"heeler: {one_line(str(error))}", err=True)
            ctx.exit(1)


@click.group(cls=Heeler, epilog=EXAMPLES, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="heeler", message="%(prog)s %(version)s")
def main() -> None:
    """Makes coding agents plan, keeps them on the plan, and restarts them when they stall."""
