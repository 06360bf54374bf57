import invoice


def test_total():
    assert invoice.total([(2, 150), (1, 600)]) == 900


def test_instalments():
    assert invoice.instalments([(1, 900)], 3) == [300, 300, 300]
