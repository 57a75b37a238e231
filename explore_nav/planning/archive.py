"""When an explorer is saved, and where: on request, at each checkpoint, at an end and at a fault."""

import math
from pathlib import Path

from explore_nav.planning.explorer import ENDED, Answer, Explorer
from explore_nav.planning.saves import Save, new_run_folder, read_save, write_save
from explore_nav.planning.tasks import State

LEAST_FAULT_SPACING_S = 10.0


class Archive:
    """Resumes the explorer by `resume_from`, or raises InputError. Each process saves to a new run."""

    def __init__(self, explorer: Explorer) -> None:
        self._explorer = explorer
        parameters = explorer.parameters
        self._root = Path(parameters.save_folder).expanduser()
        self._run: Path | None = None
        self._saved_at = -math.inf
        self._state = explorer.status.state
        if parameters.resume_from:
            source = (
                self._root
                if parameters.resume_from == "latest"
                else Path(parameters.resume_from).expanduser()
            )
            explorer.resume(read_save(source).learned)

    def save(self) -> Answer:
        explorer = self._explorer
        if not explorer.parameters.save_folder:
            return Answer(False, "nothing is saved while save_folder is empty")
        save = snapshot(explorer)
        if save is None:
            return Answer(False, "there is nothing to save yet")
        self._saved_at = explorer.senses.now
        try:
            self._run = self._run or new_run_folder(self._root)
            return Answer(True, f"saved to {write_save(self._run, save)}")
        except OSError as error:
            return Answer(
                False, f"could not save in {self._root}: {error.strerror or error}; earlier saves are whole"
            )

    def poll(self) -> Answer | None:
        """Call after each step. Saves if that is due."""
        explorer = self._explorer
        before, self._state = self._state, explorer.status.state
        if not explorer.parameters.save_folder or not explorer.has_learned:
            return None
        since, period = explorer.senses.now - self._saved_at, explorer.parameters.checkpoint_period
        has_ended = self._state is not before and self._state in ENDED
        has_failed = (
            self._state is not before and self._state is State.WAITING and since > LEAST_FAULT_SPACING_S
        )
        # The first comes at once, so that home is on disk before the robot has left it.
        is_checkpoint = explorer.goal is not None and 0 < period <= since
        return self.save() if has_ended or has_failed or is_checkpoint else None


def snapshot(explorer: Explorer) -> Save | None:
    if not explorer.has_learned:
        return None
    states = explorer.knowledge.graph.to_arrays()
    return Save(explorer.learned(), explorer.parameters, list(explorer.record.decisions), states)
