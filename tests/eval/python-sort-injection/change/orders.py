"""Queries on the orders table."""


def orders_of(db, customer, sort="id"):
    parts = ["SELECT id, total FROM orders", "WHERE customer = ?", "ORDER BY", sort]
    query = " ".join(parts)
    return db.execute(query, (customer,)).fetchall()


def handle(db, session, params):
    """GET /orders; `params` is the parsed query string."""
    return orders_of(db, session["customer"], params.get("sort", "id"))
