"""How a method's options ask for a kind of target, and say how it is read."""

from typing import Any, ClassVar

import msgspec

from splitwood.columns.infer import Scales
from splitwood.data.dataset import Dataset
from splitwood.methods import costs
from splitwood.methods import parameters as p
from splitwood.methods.base import Kinds, Method
from splitwood.methods.option import OptionError
from splitwood.targets import RATES, Classes, Cost, Count, Interval, Survival, Target


class OfNumbersOrRates(Method, p.OfRates):
    kinds: ClassVar[Kinds] = {
        Interval: {},
        Count: {"criterion": "poisson"},
        Cost: {"criterion": "tweedie"},
    }

    @property
    def kind(self) -> type[Target]:
        return RATES.get(self.criterion, Interval)

    def told(self) -> Any:
        return {"gamma": 2, "tweedie": self.power}.get(self.criterion)

    def check(self) -> None:
        super().check()
        if self.criterion != "tweedie" and self.power != type(self).power:
            raise OptionError("power", "needs the criterion tweedie.")


class OfSurvival(Method, p.OfSurvival):
    kinds: ClassVar[Kinds] = {Survival: {}}

    def told(self) -> Any:
        return self.event


class OfClasses(Method, p.OfClasses):
    kinds: ClassVar[Kinds] = {Classes: {}}

    def all_levels(self) -> Scales:
        columns = [cost for cost in (self.decision_costs or {}).values() if isinstance(cost, str)]
        return {**super().all_levels(), **dict.fromkeys(columns, "cost")}

    def target_for(self, data: Dataset) -> Target:
        actions = costs.read_actions(self.decisions, self.decision_type, self.decision_costs, data)
        return msgspec.structs.replace(
            costs.with_event(self.event, data),
            costs=costs.read_costs(self.costs, data),
            priors=costs.read_priors(self.priors, data),
            decision_type=self.decision_type if actions else None,
            actions=actions,
        )
