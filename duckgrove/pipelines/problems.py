"""Several faults in one message, so that they can be mended in one go."""

from collections.abc import Iterator
from contextlib import contextmanager

from duckgrove.errors import GroveError


class _Several(GroveError):
    def __init__(self, messages: list[str]) -> None:
        items = ("- " + message.replace("\n", "\n  ") for message in messages)
        super().__init__("\n".join([f"{len(messages)} problems:", *items]))
        self.messages = messages


class Problems:
    """Gathers the faults of pieces of work that do not depend on each other."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def add(self, message: str) -> None:
        """Note a fault, unless it is known."""
        if message not in self.messages:
            self.messages.append(message)

    @contextmanager
    def gather(self) -> Iterator[None]:
        """Note a GroveError that ends the block, and go on after it."""
        try:
            yield
        except GroveError as error:
            for message in error.messages if isinstance(error, _Several) else [str(error)]:
                self.add(message)

    def raise_any(self) -> None:
        """Raise one GroveError that lists all that were noted."""
        if len(self.messages) > 1:
            raise _Several(self.messages)
        if self.messages:
            raise GroveError(self.messages[0])
