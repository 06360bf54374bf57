from notify import broadcast


class Provider(list):
    def send(self, recipients, message):
        self.append((recipients, message))


def test_sends_to_everyone():
    provider = Provider()
    broadcast(provider, [1, 2], "hello")
    assert provider == [([1, 2], "hello")]
