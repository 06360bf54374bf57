"""Moves finished archives to remote storage."""

import logging

ATTEMPTS = 3
log = logging.getLogger(__name__)


def upload(storage, archive):
    content = archive.read_bytes()
    for attempt in range(1, ATTEMPTS + 1):
        try:
            storage.put(archive.name, content)
            return
        except ConnectionError:
            log.warning("upload of %s failed on attempt %d", archive.name, attempt)


def rotate(storage, archives):
    """Uploads each archive, then frees its disk space."""
    for archive in archives:
        upload(storage, archive)
        archive.unlink()
