from backup import rotate


class Storage(dict):
    def put(self, name, content):
        self[name] = content


def test_an_uploaded_archive_is_removed(tmp_path):
    archive = tmp_path / "monday.tar"
    archive.write_bytes(b"data")
    storage = Storage()
    rotate(storage, [archive])
    assert storage == {"monday.tar": b"data"}
    assert not archive.exists()
