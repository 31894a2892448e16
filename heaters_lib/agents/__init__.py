"""Learners, and what is needed to write one."""

from heaters_lib.agents.adaptive import *  # noqa: F403
from heaters_lib.agents.cooperative import *  # noqa: F403
from heaters_lib.agents.equilibrium import *  # noqa: F403
from heaters_lib.agents.independent import *  # noqa: F403
from heaters_lib.agents.negotiating import *  # noqa: F403
from heaters_lib.agents.presets import BERKA_2018 as BERKA_2018
from heaters_lib.agents.presets import GREENWALD_HALL_2003 as GREENWALD_HALL_2003
from heaters_lib.agents.presets import HU_WELLMAN_2003 as HU_WELLMAN_2003
from heaters_lib.agents.presets import LITTMAN_1994 as LITTMAN_1994
from heaters_lib.agents.presets import TESAURO_2003 as TESAURO_2003
from heaters_lib.agents.rates import FADING_EPSILON as FADING_EPSILON
from heaters_lib.agents.rates import SETTLING_ALPHA as SETTLING_ALPHA
from heaters_lib.agents.repeated import *  # noqa: F403
from heaters_lib.agents.steps import epsilon_greedy as epsilon_greedy
from heaters_lib.agents.steps import greedy as greedy
from heaters_lib.agents.steps import sample as sample
from heaters_lib.agents.steps import softmax as softmax
from heaters_lib.agents.teams import *  # noqa: F403
from heaters_lib.engine.errors import LearnerError as LearnerError
from heaters_lib.engine.errors import UnsuitableGame as UnsuitableGame
from heaters_lib.engine.learner import Learner as Learner

CATALOGUE: dict[str, type[Learner]] = {
    name: value
    for name, value in sorted(globals().items())
    if isinstance(value, type) and issubclass(value, Learner) and vars(value).get("about")
}
