"""The two kinds of failure that Likewise expects."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class LikewiseError(Exception):
    """A problem that the user can fix, such as a bad file, option or setting.

    The message gives the cause and, where there is one, the remedy. Commands print it and exit with status 2.
    """


class BadExample(LikewiseError):
    """One example is at fault."""

    def __init__(self, place: str, cause: str) -> None:
        super().__init__(f"{place}: {cause}")
        self.place = place


class Stale(LikewiseError):
    """A change was previewed on another version than the current one."""

    def __init__(self) -> None:
        super().__init__("The model has changed since the preview. Preview again.")


class Refusal(Exception):
    """One request cannot be answered. It becomes a rejection, and the others go on."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def describe(error: "ValidationError") -> str:
    """Pydantic's findings on one line, without the values, which may be long or secret."""
    findings = []
    for finding in error.errors():
        field = ".".join(map(str, finding["loc"]))
        message = finding["msg"].removeprefix("Value error, ")
        findings.append(f"{field}: {message}" if field else message)
    return "; ".join(findings[:5])
