"""Each kind of engine has its own way of being explained."""

from collections.abc import Callable

from factify.engine import ComparingEngine, Engine, FusedEngine
from factify.explain.comparing import explain_comparing
from factify.explain.explanation import Explanation
from factify.explain.fused import explain_fused
from factify.inputs.pair import Pair

_EXPLAINERS: dict[type, Callable[..., Explanation]] = {ComparingEngine: explain_comparing, FusedEngine: explain_fused}


def explain(engine: Engine, pair: Pair, layer: int | None = None, head: int | None = None) -> Explanation:
    return _EXPLAINERS[type(engine)](engine, pair, layer, head)
