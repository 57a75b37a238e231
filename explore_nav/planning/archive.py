"""When an explorer is saved, and where: on request, at each checkpoint, at an end and at a fault."""

import math
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from explore_nav.planning.explorer import Answer, Explorer
from explore_nav.planning.mission import ENDED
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
        self._writer = ThreadPoolExecutor(max_workers=1)  # one, so that saves reach the disk in order
        self._checkpoint: Future[Answer] | None = None  # until its answer has been given
        if parameters.resume_from:
            source = (
                self._root
                if parameters.resume_from == "latest"
                else Path(parameters.resume_from).expanduser()
            )
            explorer.resume(read_save(source).learned)

    def save(self) -> Answer:
        """Returns once the save is on disk."""
        if not self._explorer.parameters.save_folder:
            return Answer(False, "nothing is saved while save_folder is empty")
        writing = self._begin_writing()
        self._checkpoint = None
        return writing.result() if writing else Answer(False, "there is nothing to save yet")

    def poll(self) -> Answer | None:
        """Call after each step. Saves if that is due.

        A checkpoint is written on the side and answered by a later call: the robot is driving, and would
        brake if its path waited for the disk.
        """
        explorer = self._explorer
        before, self._state = self._state, explorer.status.state
        if not explorer.parameters.save_folder or not explorer.has_learned:
            return None
        since, period = explorer.senses.now - self._saved_at, explorer.parameters.checkpoint_period
        has_failed = self._state is State.WAITING and since > LEAST_FAULT_SPACING_S
        if self._state is not before and (self._state in ENDED or has_failed):
            return self.save()
        if self._checkpoint is not None:
            return self.await_checkpoint() if self._checkpoint.done() else None
        # The first comes at once, so that home is on disk as the robot leaves it.
        if explorer.goal is not None and 0 < period <= since:
            self._checkpoint = self._begin_writing()
        return None

    def await_checkpoint(self) -> Answer | None:
        """The answer to the checkpoint that is being written, if there is one."""
        checkpoint, self._checkpoint = self._checkpoint, None
        return checkpoint.result() if checkpoint else None

    def _begin_writing(self) -> Future[Answer] | None:
        save = snapshot(self._explorer)
        if save is None:
            return None
        self._saved_at = self._explorer.senses.now
        return self._writer.submit(self._write, save)

    def _write(self, save: Save) -> Answer:
        try:
            self._run = self._run or new_run_folder(self._root)
            return Answer(True, f"saved to {write_save(self._run, save)}")
        except OSError as error:
            return Answer(
                False, f"could not save in {self._root}: {error.strerror or error}; earlier saves are whole"
            )


def snapshot(explorer: Explorer) -> Save | None:
    """It shares nothing that the explorer goes on to change."""
    if not explorer.has_learned:
        return None
    states = explorer.knowledge.graph.to_arrays()
    return Save(explorer.learned(), explorer.parameters, list(explorer.record.decisions), states)
