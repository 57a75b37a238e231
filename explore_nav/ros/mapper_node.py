"""A map from scans and odometry, in the odometry frame. It corrects no drift, so it is for simulators."""

import math
import sys

from nav_msgs.msg import OccupancyGrid

from explore_nav.maps.mapper import Mapper
from explore_nav.parameters import MAPPER
from explore_nav.ros.inbox import LATCHED
from explore_nav.ros.messages import grid_message, header
from explore_nav.ros.node import TickingNode
from explore_nav.ros.process import run
from explore_nav.ros.sensors import Sensors
from explore_nav.ros.status import Journal


class MapperNode(TickingNode):
    def __init__(self) -> None:
        super().__init__(MAPPER)
        self._mapper = Mapper(self.parameters.map_resolution)
        self._sensors = Sensors(self)
        self._journal = Journal(self)
        self._publisher = self.create_publisher(OccupancyGrid, "map", LATCHED)
        self._published_at = -math.inf

    def tick(self, now: float) -> None:
        sweep = self._sensors.read(now).sweep
        trouble = self.clock_trouble() or "; ".join(self._sensors.troubles(now))
        self._journal.note(trouble, is_warning=True, once_it_lasts=True)
        if sweep is None:
            return
        with self.surviving_bad_input():
            self._mapper.add_scan(*sweep)
            if not 0 <= now - self._published_at < self.parameters.map_period:
                self._published_at = now
                head = header(self._sensors.history.stamps[-1], self._sensors.odometry_frame)
                self._publisher.publish(grid_message(self._mapper.grid(), head))


def main() -> int:
    return run(MapperNode)


if __name__ == "__main__":
    sys.exit(main())
