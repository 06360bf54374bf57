"""Queries on the orders table."""

ORDERINGS = {"id": "id", "cheapest": "total, id", "dearest": "total DESC, id"}


def orders_of(db, customer, sort="id"):
    ordering = ORDERINGS.get(sort, "id")
    query = f"SELECT id, total FROM orders WHERE customer = ? ORDER BY {ordering}"
    return db.execute(query, (customer,)).fetchall()


def handle(db, session, params):
    """GET /orders; `params` is the parsed query string."""
    return orders_of(db, session["customer"], params.get("sort", "id"))
