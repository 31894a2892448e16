"""Learners, and what is needed to write one."""

from heaters_lib.agents.coma import COMA
from heaters_lib.agents.exploration import epsilon_greedy, greedy, sample, softmax
from heaters_lib.agents.independent.distributed_q import DistributedQ
from heaters_lib.agents.independent.fixed import Fixed
from heaters_lib.agents.independent.fmq import FMQ
from heaters_lib.agents.independent.hill_climbing import PHC, WoLFPHC
from heaters_lib.agents.independent.pd_wolf import PDWoLF
from heaters_lib.agents.independent.q_learning import QLearning
from heaters_lib.agents.joint_action.asymmetric_q import AsymmetricQ
from heaters_lib.agents.joint_action.centralised_q import CentralisedQ
from heaters_lib.agents.joint_action.correlated_q import CorrelatedQ
from heaters_lib.agents.joint_action.exorl import EXORL
from heaters_lib.agents.joint_action.friend_or_foe import FriendQ, MinimaxQ
from heaters_lib.agents.joint_action.jal import JAL
from heaters_lib.agents.joint_action.joint_q import EveryonesQ, JointActionLearner
from heaters_lib.agents.joint_action.nash_q import NashQ
from heaters_lib.agents.joint_action.nscp import NSCP
from heaters_lib.agents.joint_action.oal import OAL
from heaters_lib.agents.joint_action.team_q import TeamQ
from heaters_lib.agents.negotiating.bargainer import Bargainer
from heaters_lib.agents.negotiating.fpd import FPD
from heaters_lib.agents.negotiating.scoring import deal_value
from heaters_lib.agents.presets import (
    BERKA_2018,
    GREENWALD_HALL_2003,
    HU_WELLMAN_2003,
    LITTMAN_1994,
    TESAURO_2003,
)
from heaters_lib.agents.rates import FADING_EPSILON, SETTLING_ALPHA
from heaters_lib.agents.repeated.awesome import AWESOME
from heaters_lib.agents.repeated.fictitious_play import FictitiousPlay
from heaters_lib.agents.repeated.giga import GIGA, GIGAWoLF
from heaters_lib.agents.repeated.hyper_q import HyperQ
from heaters_lib.agents.repeated.iga import IGA, WoLFIGA
from heaters_lib.agents.repeated.meta_strategy import MetaStrategy
from heaters_lib.agents.repeated.regret_matching import RegretMatching
from heaters_lib.learner import About, Learner, LearnerError, Now, Seat, Step, UnsuitableGame, spare

CATALOGUE: dict[str, type[Learner]] = {
    name: value
    for name, value in sorted(globals().items())
    if isinstance(value, type) and issubclass(value, Learner) and vars(value).get("about")
}

__all__ = [
    "AWESOME",
    "BERKA_2018",
    "CATALOGUE",
    "COMA",
    "EXORL",
    "FADING_EPSILON",
    "FMQ",
    "FPD",
    "GIGA",
    "GREENWALD_HALL_2003",
    "HU_WELLMAN_2003",
    "IGA",
    "JAL",
    "LITTMAN_1994",
    "NSCP",
    "OAL",
    "PHC",
    "SETTLING_ALPHA",
    "TESAURO_2003",
    "About",
    "AsymmetricQ",
    "Bargainer",
    "CentralisedQ",
    "CorrelatedQ",
    "DistributedQ",
    "EveryonesQ",
    "FictitiousPlay",
    "Fixed",
    "FriendQ",
    "GIGAWoLF",
    "HyperQ",
    "JointActionLearner",
    "Learner",
    "LearnerError",
    "MetaStrategy",
    "MinimaxQ",
    "NashQ",
    "Now",
    "PDWoLF",
    "QLearning",
    "RegretMatching",
    "Seat",
    "Step",
    "TeamQ",
    "UnsuitableGame",
    "WoLFIGA",
    "WoLFPHC",
    "deal_value",
    "epsilon_greedy",
    "greedy",
    "sample",
    "softmax",
    "spare",
]
