"""The AGENT of `heeler run`, `install` and `uninstall`."""

import click

from supervisor import hosts


class AgentName(click.Choice[str]):
    """It looks for the agents of other packages only if the name is none of heeler's own."""

    def __init__(self, *, acp: bool = False) -> None:
        self._also = (hosts.ACP,) if acp else ()
        super().__init__((*hosts.NAMES, *self._also))

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if value not in self.choices:
            self.choices = (*hosts.names(), *self._also)
        return super().convert(value, param, ctx)
