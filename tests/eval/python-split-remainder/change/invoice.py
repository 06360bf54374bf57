"""Invoices. Amounts are whole cents."""


def total(lines):
    return sum(quantity * price for quantity, price in lines)


def instalments(lines, count):
    if count < 1:
        raise ValueError("an invoice needs at least one instalment")
    share = round(total(lines) / count)
    return [share] * count
