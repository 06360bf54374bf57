import unittest

import paging


class LastPage(unittest.TestCase):
    def test_partial_page_counts(self):
        self.assertEqual(paging.page_count(21, 10), 3)
