"""Twin of csrc/integer.h."""


def clamp(value: int, limit: int) -> int:
    return limit if value > limit else -limit if value < -limit else value


def clamp_all(values: list[int], limit: int) -> list[int]:
    if min(values, default=0) >= -limit and max(values, default=0) <= limit:
        return values
    return [limit if value > limit else -limit if value < -limit else value for value in values]
