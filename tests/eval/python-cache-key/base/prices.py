"""Price lists, as the storefront shows them."""


class Prices:
    def __init__(self, catalogue, clock):
        self.catalogue = catalogue
        self.clock = clock

    def price_list(self, region, currency):
        return self.catalogue.load(region, currency)
