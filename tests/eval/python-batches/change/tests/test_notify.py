from notify import broadcast


class Provider(list):
    def send(self, recipients, message):
        self.append((recipients, message))


def test_sends_to_everyone():
    provider = Provider()
    broadcast(provider, [1, 2], "hello")
    assert provider == [([1, 2], "hello")]


def test_the_last_batch_may_be_short():
    provider = Provider()
    broadcast(provider, range(201), "hello")
    assert [len(batch) for batch, _ in provider] == [100, 100, 1]
