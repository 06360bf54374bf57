"""How long each kind of call may take."""

TIMEOUTS_MS = {"report": 60_000, "lookup": 2_000, "health": 250}


def timeout_for(kind):
    return TIMEOUTS_MS.get(kind, 10_000)
