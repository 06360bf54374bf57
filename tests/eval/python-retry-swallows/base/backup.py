"""Moves finished archives to remote storage."""


def upload(storage, archive):
    storage.put(archive.name, archive.read_bytes())


def rotate(storage, archives):
    """Uploads each archive, then frees its disk space."""
    for archive in archives:
        upload(storage, archive)
        archive.unlink()
