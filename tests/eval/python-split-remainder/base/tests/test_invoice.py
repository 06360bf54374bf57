import invoice


def test_total():
    assert invoice.total([(2, 150), (1, 600)]) == 900
