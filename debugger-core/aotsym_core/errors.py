"""What can go wrong, each with a reason that is fit to show."""


class Refusal(Exception):
    """A command or a value cannot be had."""


class Unreadable(Refusal):
    """The target's memory is missing, or does not hold what its type says."""


class RunsCode(Refusal):
    """A property's value is in no field."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is a property that runs code, and cannot be read")


class OptimizedOut(Refusal):
    """A variable has no location at this instruction."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is optimized out")
