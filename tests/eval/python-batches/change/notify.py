"""Push notifications."""

from itertools import islice

BATCH = 100


def broadcast(provider, recipients, message):
    remaining = iter(recipients)
    while batch := list(islice(remaining, BATCH)):
        provider.send(batch, message)
