import re
from pathlib import Path

from heaters_lib import agents, catalogue

ROOT = Path(__file__).parent.parent


def test_the_look_up_page_is_current():
    """If not: python -m heaters_lib.catalogue docs/catalogue.md"""
    assert (ROOT / "docs/catalogue.md").read_text(encoding="utf-8") == catalogue.page()


def test_a_reconstructed_learner_says_so_in_its_docstring():
    for name, learner in agents.CATALOGUE.items():
        if learner.about.checked == "reconstructed":
            assert re.search("reconstruct|without sight", learner.__doc__, re.IGNORECASE), name


def test_the_table_of_sources_follows_the_order_given():
    rows = catalogue.sources("OAL", "FMQ")
    assert rows.Learner.tolist() == ["OAL", "FMQ"] and rows.Basis[0] == "reconstructed"
    assert rows.Sees.tolist() == ["own reward, all actions", "own action and reward"]


def test_help_credits_a_learners_own_source_and_not_its_parents():
    class Mine(agents.QLearning):
        """Mine."""

    class Credited(agents.QLearning):
        about = agents.About(title="Credited", guarantee="None yet.", authors="Me (2030)")

    assert "alpha : float or Schedule" in Mine.__doc__ and "References" not in Mine.__doc__
    assert "Me (2030)" in Credited.__doc__ and "Watkins" not in Credited.__doc__


def test_shared_bases_keep_the_order_of_settings():
    assert list(agents.PHC().settings) == [
        "gamma",
        "alpha",
        "epsilon",
        "initial_q",
        "initial_policy",
        "delta",
    ]
    assert list(agents.COMA().settings)[:4] == ["gamma", "alpha", "eta", "epsilon"]
    assert list(agents.FPD().settings)[:3] == ["gamma", "capacity", "ideals"]
