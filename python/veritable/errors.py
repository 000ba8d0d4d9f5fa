"""The errors that the bridge reports as a plain message rather than a traceback."""


class Refusal(Exception):
    """A request that cannot be served, for a reason that the user can act on.

    `offset` counts characters into the request's text; `file` and `line` name a place in the project.
    """

    # The reply's `cause`, for a subclass that the C++ side must tell from the others.
    cause = ""
    # Lines that explain the message, such as a macro's callers.
    detail = ""

    def __init__(self, message: str, *, offset: int | None = None, file: str = "", line: int = 0, hint: str = ""):
        super().__init__(message)
        self.offset = offset
        self.file = file
        self.line = line
        self.hint = hint


class UnknownFunction(Refusal):
    """A query calls a function that its dialect has no translation for."""

    cause = "unknown_function"


class UnknownType(Refusal):
    """A translation depends on the type of an operand, which could not be inferred."""


class Rejection(Refusal):
    """The warehouse itself would not run the query, so no other translation is tried."""
