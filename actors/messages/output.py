"""What one step of one actor wants done."""

from msgspec import Struct

from actors.messages.effects import Effect, Held, Note, Reply


class Output(Struct):
    """A step fills in an empty one, and the line adds them up."""

    reply: Reply | None = None
    # Don't reply until an `Answer` says so.
    held: Held | None = None
    effects: list[Effect] = []
    notes: list[Note] = []

    def do(self, effect: Effect) -> None:
        self.effects.append(effect)

    def note(self, kind: str, text: str, **data: str | float | None) -> None:
        self.notes.append(Note(kind, text, data))

    def say(self, text: str) -> None:
        self.reply = Reply(text=text)

    def refuse(self, text: str) -> None:
        self.reply = Reply(text=text, refused=True)

    def after(self, earlier: "Output | None") -> "Output":
        """Both together. Of two replies, the later actor's stands."""
        if earlier is None or earlier == NOTHING:
            return self
        effects, notes = earlier.effects + self.effects, earlier.notes + self.notes
        return Output(self.reply or earlier.reply, self.held or earlier.held, effects, notes)


NOTHING = Output()
