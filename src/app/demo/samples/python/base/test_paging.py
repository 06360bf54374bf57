import unittest

import paging


class Paging(unittest.TestCase):
    def test_second_page(self):
        self.assertEqual(paging.page([1, 2, 3], 2, 2), [3])

    def test_full_pages(self):
        self.assertEqual(paging.page_count(20, 10), 2)
