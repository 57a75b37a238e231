"""Run a method on an environment to the end, or to a step budget."""

from collections.abc import Callable

from explore_nav.reach.method import Method, Result
from explore_nav.reach.problem import RESET, Environment, check_range

MAX_STEPS = 100_000_000  # the default budget
_PROGRESS_STEPS = 2000


def run(
    method: Method,
    environment: Environment,
    max_steps: int = MAX_STEPS,
    progress: Callable[[Method], None] | None = None,
) -> Result:
    """The result is partial, and marked so, if the method wanted more than `max_steps` further steps."""
    check_range("max_steps", max_steps, 0, 10**18, whole=True)
    moves = method.moves(at=environment.reset())
    try:
        action = next(moves)
        for step in range(max_steps):
            if step % _PROGRESS_STEPS == 0 and progress is not None:
                progress(method)
            action = moves.send(environment.reset() if action == RESET else environment.step(action))
    except StopIteration:
        pass
    return method.result()
