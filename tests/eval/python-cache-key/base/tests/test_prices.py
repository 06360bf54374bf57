from prices import Prices


class Catalogue:
    def load(self, region, currency):
        return {"region": region, "currency": currency}


def test_loads_the_regions_list():
    prices = Prices(Catalogue(), clock=lambda: 0)
    assert prices.price_list("eu", "EUR") == {"region": "eu", "currency": "EUR"}
