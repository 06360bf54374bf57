from timeouts import timeout_for


def test_reports_get_longer_than_lookups():
    assert timeout_for("report") > timeout_for("lookup")
