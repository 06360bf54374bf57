"""Price lists, as the storefront shows them."""

LIFETIME_SECONDS = 300


class Prices:
    def __init__(self, catalogue, clock):
        self.catalogue = catalogue
        self.clock = clock
        self.cache = {}

    def price_list(self, region, currency):
        now = self.clock()
        cached = self.cache.get(region)
        if cached and now - cached[0] < LIFETIME_SECONDS:
            return cached[1]
        prices = self.catalogue.load(region, currency)
        self.cache[region] = (now, prices)
        return prices
