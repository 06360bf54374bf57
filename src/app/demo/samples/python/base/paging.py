"""Splits a list into pages."""


def page(rows: list, number: int, size: int) -> list:
    """The rows on page `number`, counted from 1."""
    return rows[(number - 1) * size : number * size]


def page_count(rows: int, size: int) -> int:
    """How many pages it takes to show every row."""
    return (rows + size - 1) // size
