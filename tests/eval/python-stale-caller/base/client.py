"""Calls to the billing service."""

from timeouts import timeout_for


def call(sock, kind, payload):
    sock.settimeout(timeout_for(kind))
    sock.sendall(payload)
    return sock.recv(4096)
