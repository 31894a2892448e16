import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from heaters_lib.compiler.sampling import alias_table


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([0, 1e-12, 0.1, 1 / 3, 1, 1, 7]), min_size=1, max_size=12).filter(any))
def test_an_alias_table_holds_exactly_its_distribution(weights):
    wanted = np.array(weights) / sum(weights)
    thresholds, _, choices = alias_table(wanted, np.array([0, len(wanted)]))
    kept = thresholds[0] / 2.0**53
    held = np.bincount(choices, np.stack([kept, 1 - kept], axis=1).ravel(), len(wanted)) / len(wanted)
    np.testing.assert_allclose(held, wanted, atol=1e-14)
    assert not held[wanted == 0].any()
