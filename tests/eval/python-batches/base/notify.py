"""Push notifications."""


def broadcast(provider, recipients, message):
    provider.send(list(recipients), message)
