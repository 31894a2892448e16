import pytest

from heaters_lib import agents, envs, train


@pytest.mark.parametrize("kind", [agents.FMQ, agents.TeamQ, agents.DistributedQ, agents.OAL])
def test_conflicting_rewards_are_refused(kind):
    with pytest.raises(agents.UnsuitableGame, match="share one reward"):
        train(envs.chicken(), kind())
