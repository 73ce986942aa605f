"""The one error that bad input raises."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """The data or an option cannot be used; the message names the cause and the remedy."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items, and a count of the rest."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def unknown(what: str, name: object, choices: Iterable[object]) -> InputError:
    """An error for a name that is not among the choices, with the nearest one if any is near."""
    known = {str(choice).casefold(): str(choice) for choice in choices}
    near = difflib.get_close_matches(str(name).casefold(), known, n=1)
    hint = (
        f"Did you mean {known[near[0]]!r}?"
        if near
        else f"Choose from {listing(known.values(), 16)}."
    )
    return InputError(f"There is no {what} {name!r}. {hint}")
