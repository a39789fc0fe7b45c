"""Errors that a person is meant to read: a cause, then a remedy."""


class RoundtableError(Exception):
    """Something went wrong that the person can act on."""

    exit_code = 1

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause}\n{remedy}" if remedy else cause)
        self.cause = cause
        self.remedy = remedy


class InputError(RoundtableError):
    """Bad input or a refused step. Nothing was changed."""

    exit_code = 2
