"""Explore together, agree on a fair plan, and keep to it for as long as the partner makes good its lapses."""

import math

import numpy as np

from heaters_lib.agents.exploration import sample
from heaters_lib.agents.negotiating.counting import Model, estimate, fits_the_model, reward_size
from heaters_lib.agents.negotiating.greeting import USUAL_TURN, Greeter
from heaters_lib.agents.negotiating.ledger import LEEWAY, Bookkeeper
from heaters_lib.agents.negotiating.planning import NEGLIGIBLE, NO_DEAL, find_deal, find_threats, value_plans
from heaters_lib.agents.negotiating.surveying import NO_GAP, Surveyor
from heaters_lib.agents.requirements import common_state, every_action_legal, two_players
from heaters_lib.compiler.kernels import seldom
from heaters_lib.learner import About, Now, Seat, Step
from heaters_lib.schedules import Chance

EXPLORING, STANDOFF, COOPERATING, PUNISHING, UNAGREED, GREETING = range(6)
DEPTH = 1000  # steps of a longer episode over which plans are compared
SLACK = 0.02  # of the frontier's extent, given up for simpler plans when episodes are cut into turns
FIRST_REVIEW = 250  # steps
REPLANNING = 1.05  # the least factor on the time between two plans
MOST_REFUSALS = 30  # to fill gaps in the model, beyond those that were filled
LONGEST_SENTENCE = 1 / 8  # of all the steps so far


class Bargainer(Surveyor, Greeter, Bookkeeper):
    """Learns a model, agrees on a fair plan with its partner, and punishes cheating.

    Two Bargainers can escape a poor equilibrium, with no channel but their play. Each sees both actions,
    both rewards and the clock, and is given neither the model nor its partner's settings. The game needs
    two players that see the same state. The manual's page "Dilemmas and deals" explains each phase, and
    the limits.

    Parameters
    ----------
    epsilon : float or Schedule
        The probability of a slip: a uniformly random action in place of the intended one.
    gamma : float, optional
        The discount factor of the equilibrium that serves as the threat. None takes the game's. Deals are
        judged without a discount.

    See Also
    --------
    deal_value : The exact worth of the deal.
    heaters_lib.exact.bargaining_solution : The point that it aims at, in the true game.

    Notes
    -----
    1. Both explore together, and count the outcomes to build the same model.
    2. They greet each other, by spelling their `turn` and `gamma` in their actions. Of two values, the pair
       takes what lies between them and nearest the default, so neither can shift the terms alone.
    3. Each finds the threat, an equilibrium of the model, and the deal: the Nash bargaining solution, which
       maximises the product of the two agents' gains over the threat.
    4. They take turns between two joint policies whose mixture is the deal. Whoever departs from the plan
       repays the harm in turns, or else faces the threat until its profit is gone.

    Its play depends on history, so `result.policy` is NaN. `result.agent0_phase` says where each run
    ended: 0 is exploring, 1 measuring the threat, 2 cooperating, 3 punishing, 4 without a deal, and 5
    greeting.

    Examples
    --------
    Two of them cooperate in the prisoner's dilemma, for 3 a step where the equilibrium pays 1.

    >>> from heaters_lib import agents, envs, train
    >>> result = train(envs.prisoners_dilemma(), agents.Bargainer(), episodes=50, runs=1)
    >>> result.returns.values[0, -1] / 500
    array([3., 3.])
    """

    about = About(
        title="Bargainer",
        guarantee="None proved. Two of them reach their model's bargaining solution. A departure from the "
        "plan is repaid in turns, or else punished until it has brought no profit.",
        authors="after Littman and Stone (2005), and Munoz de Cote and Littman (2008)",
        citation="munozdecote2008",
        departures="Our own design, built without the full text of any source: from the abstracts and an "
        "excerpt of those papers, and the abstracts of Wu and Axelrod (1995), for contrition, and of Radner "
        "(1985), for reviews. It learns the model, and threatens with an equilibrium instead of minimax.",
        checked="ours",
    )
    sees = ("actions", "rewards", "clock")
    requires = (two_players, common_state, every_action_legal, fits_the_model)
    history_dependent = True

    epsilon: Chance = 0.0

    def start(self, seat: Seat) -> None:
        self.start_survey(seat)
        self.start_greeting(seat)
        self.start_ledger(seat)
        self.rows, self.choices = seat.action_counts[0], seat.actions
        self.seat, self.parts = seat.index, np.indices(seat.action_counts).reshape(2, -1)
        self.starts, self.longest, self.horizon = np.zeros(seat.states), 0, 0  # of episodes
        self.threats = np.zeros((2, seat.states, seat.joint_actions))
        self.share, self.target = NO_DEAL, 0  # the target is the seat whose worse equilibrium is played
        self.phase, self.time, self.review = EXPLORING, 0, FIRST_REVIEW
        self.planned_at, self.surprised = 0, False  # by an outcome that the plan took to be impossible
        self.length, self.depth, self.elapsed = 0, 0, 0  # steps: of a turn, of a plan, and of this turn
        self.sentence, self.release = 0, 0  # the last sentence's steps, and the time when it is over
        self.cut, self.tremor = False, 0.0  # for `deal_value`: are episodes split, and the latest epsilon

    def act(self, now: Now) -> int:
        return self.tremble(self.intended(now.state))

    def tremble(self, action: int) -> int:
        """This action or, with probability epsilon, a uniformly random one."""
        slips = self.epsilon > 0 and self.random() < self.epsilon
        return int(self.random() * self.choices) if slips else action

    def intended(self, state: int) -> int:
        """The action that the phase calls for."""
        if self.phase == COOPERATING:
            return self.parts[self.seat, self.planned(state)]
        if self.phase == EXPLORING:
            return self.parts[self.seat, self.proposal(state)]
        return self.spell(self.seat) if self.phase == GREETING else self.insist(state, self.target)

    def insist(self, state: int, target: int) -> int:
        """Its part of the equilibrium that is worse for the target."""
        return self.parts[self.seat, sample(self.threats[target, state], self.random())]

    def planned(self, state: int) -> int:
        """The joint action of this turn's plan, unless the model has too few plays of another."""
        return self.moves[self.plan, state] if self.wanted[state] == NO_GAP else self.wanted[state]

    def learn(self, step: Step) -> None:
        self.surprised |= self.count(step, step.joint, step.rewards) == 1
        if step.step == 0:
            self.begin_episode(step)
        self.time, self.elapsed = self.time + 1, self.elapsed + 1
        self.longest = max(self.longest, step.step + 1)
        if self.to_spell:
            self.listen(step)
        if self.phase == COOPERATING:
            planned, filling = self.planned(step.state), self.wanted[step.state] != NO_GAP
            first = step.actions[0] != self.parts[0, planned] and not filling
            second = step.actions[1] != self.parts[1, planned] and not filling
            self.book(step, (first, second))
            if filling:
                self.fill_gap(step)
        elif self.phase == PUNISHING:
            for seat in range(2):
                self.income[seat] += step.rewards[seat]
        elif self.phase == EXPLORING:
            self.survey(step)
        over = step.terminal or step.step + 1 == step.horizon
        if over or self.elapsed >= self.length:
            whole = over and self.elapsed > step.step
            self.end_turn(max(1.0 * whole, self.elapsed / self.depth), step.horizon)

    def begin_episode(self, step: Step) -> None:
        """Count the starting state, and reopen the terms if training has been resumed."""
        self.starts[step.state] += 1
        self.size_turns(step.horizon)
        if self.time and step.episode == 0:  # training is resumed, perhaps with other settings or steps
            if not self.longest:  # from tables stored without a ledger: keep the model, and bargain anew
                self.phase, self.sentence = min(self.phase, STANDOFF), 0
                self.write_off()
            self.standing[0] = self.standing[1] = False
            if step.horizon != self.horizon:  # the plans and the promise were made for other episodes
                self.review, self.longest = 0, 0
        self.horizon = step.horizon

    def size_turns(self, horizon: int) -> None:
        """Cut an episode into equal turns, none longer than was agreed."""
        most = self.agreed_turn if self.agreed_turn else USUAL_TURN
        self.length = math.ceil(horizon / math.ceil(horizon / most))
        self.depth = min(horizon, DEPTH)

    @seldom
    def end_turn(self, portion: float, horizon: int) -> None:
        """Settle the accounts, hold any review that is due, and choose the next turn's plan."""
        if self.phase == COOPERATING or self.phase == PUNISHING:
            self.close_turn(portion, self.phase == COOPERATING)
            self.judge()
        elif self.phase == STANDOFF:
            self.target = 1 - self.target
        if self.to_spell:
            if self.spelt >= self.to_spell:
                self.close_greeting()
                self.size_turns(horizon)
                self.replan()
        elif self.time >= self.review:
            self.hold_review(horizon)
        elif self.phase == COOPERATING and self.surprised and self.time >= REPLANNING * self.planned_at:
            self.replan()
        self.choose_plan(self.length / self.depth)
        self.elapsed, self.kept, self.tremor = 0, not self.cut, self.epsilon

    def judge(self) -> None:
        """Write off a debt that is past settling, once nobody has profited and any sentence is served."""
        if self.refusals > MOST_REFUSALS:  # hiding an action could shift the threats in one's favour
            self.phase, self.target = UNAGREED, 1 - self.seat
            self.review = min(self.review, self.time + int(LONGEST_SENTENCE * self.time))
            return
        if self.phase == COOPERATING:
            if not self.unsettled():
                return
            if min(self.benefit[0], self.benefit[1]) < 0:  # the deal has been worse than none
                longer = max(2 * self.sentence, LEEWAY * self.elapsed)
                self.sentence = min(longer, int(LONGEST_SENTENCE * self.time))
                self.release = self.time + self.sentence
            else:
                self.sentence //= 2
        self.phase, self.target = PUNISHING, int(self.profit[1] > self.profit[0])
        if self.time >= self.release and self.profit[self.target] <= 0:
            self.phase = COOPERATING
            self.write_off()

    def hold_review(self, horizon: int) -> None:
        """Reviews come at public times, twice as often while there are no terms."""
        self.review = int(self.time * (2 if self.agreed_turn else math.sqrt(2)))
        self.refusals = self.release = 0
        if self.phase == PUNISHING:  # an amnesty, since a threat cannot take back every profit
            self.write_off()
        if self.standing[0] and self.standing[1]:
            self.replan()
            return
        if self.phase != EXPLORING:
            self.phase = UNAGREED if self.standing[self.seat] else GREETING
        self.open_greeting(horizon, self.time)  # whoever does not speak listens

    @seldom
    def replan(self) -> None:
        """Find the threats anew and, given terms, the deal. A seat that was exploring first measures them."""
        if self.phase == EXPLORING and not (self.agreed_turn or self.surveyed(self.standing[1 - self.seat])):
            return
        model = estimate(self.successors, self.counts, self.earned, False)
        gamma = self.agreed_gamma if self.agreed_turn else self.gamma
        find_threats(model, self.starts, self.depth, self.rows, gamma, self.threats, self.fallback)
        self.planned_at, self.surprised = self.time, False
        if self.agreed_turn:
            self.bargain(model)
            self.phase, self.target = UNAGREED if self.share == NO_DEAL else COOPERATING, 0
        else:
            self.phase, self.target = (STANDOFF, 0) if self.phase == EXPLORING else (UNAGREED, 1 - self.seat)

    def bargain(self, model: Model) -> None:
        """Find the model's bargaining solution, and value its plans for the ledger."""
        # A turn that begins where the last one ended needs plans that go somewhere, not ones that stay put.
        self.cut = self.length < self.longest
        slack = SLACK if self.cut else 0.0
        # While a pair is unplayed, a partner may be hiding what a favour costs.
        generous = self.list_gaps(self.time, self.starts.sum(), self.threats)
        self.share, plans = find_deal(
            model, self.starts, self.depth, self.fallback, generous, slack, self.promise
        )
        value_plans(model, self.starts, self.depth, plans, self.moves, self.payoffs, self.outlook)
        for seat in range(2):
            least = NEGLIGIBLE * reward_size(model, seat)
            self.units[seat] = max(self.promise[seat] - self.fallback[seat], least)
