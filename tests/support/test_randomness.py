from types import SimpleNamespace

import numpy as np

from heaters_lib.support.randomness import next_bits, uniform


def test_splitmix_gives_its_known_first_outputs():
    owner = SimpleNamespace(_stream=np.uint64(0))
    with np.errstate(over="ignore"):
        assert [next_bits(owner), next_bits(owner)] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


def test_a_uniform_draw_stays_under_one():
    assert uniform(np.uint64(0)) == 0 and 1 - 1e-15 < uniform(np.uint64(2**64 - 1)) < 1
