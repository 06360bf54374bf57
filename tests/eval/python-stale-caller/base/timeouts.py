"""How long each kind of call may take."""

TIMEOUTS = {"report": 60, "lookup": 2}


def timeout_for(kind):
    return TIMEOUTS.get(kind, 10)
