"""Queries on the orders table."""


def orders_of(db, customer):
    query = "SELECT id, total FROM orders WHERE customer = ? ORDER BY id"
    return db.execute(query, (customer,)).fetchall()


def handle(db, session, params):
    """GET /orders; `params` is the parsed query string."""
    return orders_of(db, session["customer"])
