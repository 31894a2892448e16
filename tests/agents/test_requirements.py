import pytest

from heaters_lib import agents, envs, train


@pytest.mark.parametrize("kind", [agents.FMQ, agents.TeamQ, agents.DistributedQ, agents.OAL])
def test_conflicting_rewards_are_refused(kind):
    with pytest.raises(agents.UnsuitableGame, match="share one reward"):
        train(envs.chicken(), kind())


def test_a_learner_without_a_rule_may_borrow_the_requirements_of_one_with():
    class Borrower(agents.QLearning):
        requires = agents.NashQ.requires

    assert train(envs.chicken(), Borrower(), 1, 2, 1, compiled=False).lengths.item() == 2
