"""Learners that solve a matrix game in every state."""

from heaters_lib.agents.equilibrium.friend_or_foe import FriendQ as FriendQ
from heaters_lib.agents.equilibrium.friend_or_foe import MinimaxQ as MinimaxQ
from heaters_lib.agents.equilibrium.general_sum import AsymmetricQ as AsymmetricQ
from heaters_lib.agents.equilibrium.general_sum import CorrelatedQ as CorrelatedQ
from heaters_lib.agents.equilibrium.general_sum import NashQ as NashQ
from heaters_lib.agents.equilibrium.joint_action import EveryonesQ as EveryonesQ
from heaters_lib.agents.equilibrium.joint_action import JointActionLearner as JointActionLearner
