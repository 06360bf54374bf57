import sqlite3

from orders import handle


def test_lists_only_the_customers_orders():
    db = sqlite3.connect(":memory:")
    db.execute("CREATE TABLE orders (id, customer, total)")
    db.executemany("INSERT INTO orders VALUES (?, ?, ?)", [(1, 7, 30), (2, 8, 10)])
    assert handle(db, {"customer": 7}, {}) == [(1, 30)]
