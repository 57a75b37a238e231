"""Why the explorer goes where it goes, drawn for RViz. It only reads."""

import colorsys
from collections.abc import Iterator

import numpy as np
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from explore_nav.allgoals import NO_ACTION
from explore_nav.maps.pose import Pose
from explore_nav.planning.explorer import Explorer
from explore_nav.planning.regions import weigh_regions
from explore_nav.planning.situation import Situation
from explore_nav.ros.messages import header, pose_message
from explore_nav.ros.node import Every, TickingNode

PERIOD_S = 1.0
MOST_STATES, MOST_TRAIL_POINTS = 4000, 1000  # beyond these they are thinned
TRAIL_STEP_M = 0.2
LABEL_DISTANCE_M = 1.0

Colour = tuple[float, float, float]
GREY, BLUE, GREEN = (0.5, 0.5, 0.5), (0.1, 0.4, 0.9), (0.0, 0.65, 0.25)
ORANGE, RED, PURPLE = (1.0, 0.55, 0.0), (0.9, 0.1, 0.1), (0.6, 0.2, 0.8)


class Markers:
    def __init__(self, node: TickingNode, explorer: Explorer) -> None:
        self._explorer = explorer
        self._publisher = node.create_publisher(MarkerArray, "explorer/markers", 1)
        self._redraw = Every(PERIOD_S)
        self._trail: list[Pose] = []
        self._trail_step = TRAIL_STEP_M
        self._head = Header()

    def update(self, frame: str) -> None:
        situation = self._explorer.situation
        if situation is None:
            return
        if not self._trail or self._trail[-1].distance_to(situation.pose) > self._trail_step:
            self._trail.append(situation.pose)
            if len(self._trail) > MOST_TRAIL_POINTS:
                self._trail, self._trail_step = self._trail[::2], 1.5 * self._trail_step
        if self._redraw.is_due() and self._publisher.get_subscription_count():
            self._head = header(0.0, frame)
            drawn = [*self._regions(situation), *self._weights(situation), *self._course(situation)]
            wipe = Marker(header=self._head, action=Marker.DELETEALL)
            self._publisher.publish(MarkerArray(markers=[wipe, *drawn]))

    def _regions(self, situation: Situation) -> Iterator[Marker]:
        """Every state, and over it the colour of the first action that leads there."""
        graph = situation.graph
        states = np.flatnonzero(graph.alive)
        states = states[:: len(states) // MOST_STATES + 1]
        points, actions = _points(graph.positions(states)), graph.goals.first_actions(situation.state)[states]
        yield from self._shape("states", Marker.POINTS, 0.07, GREY, points)
        for action in np.unique(actions[actions != NO_ACTION]).tolist():
            region = [points[index] for index in np.flatnonzero(actions == action).tolist()]
            yield from self._shape(
                "regions", Marker.POINTS, 0.25, _action_colour(action), region, action, 0.5
            )

    def _weights(self, situation: Situation) -> Iterator[Marker]:
        """Each region's share of all weight, written in the direction of its action."""
        targets, graph = situation.targets, situation.graph
        if not len(targets.cells):
            return
        yield from self._shape("frontiers", Marker.SPHERE_LIST, 0.2, ORANGE, _points(targets.positions))
        weights = weigh_regions(situation, targets)[1]
        for action in np.flatnonzero(weights > 0).tolist():
            ends = graph.positions(
                np.array((situation.state, graph.goals.successors[situation.state, action]))
            )
            way = ends[1] - ends[0]
            place = Pose(*(ends[0] + LABEL_DISTANCE_M * way / np.hypot(*way)))
            label = self._marker("weights", Marker.TEXT_VIEW_FACING, _action_colour(action), action, place)
            label.text, label.scale.z = f"{weights[action] / weights.sum():.0%}", 0.3
            yield label

    def _course(self, situation: Situation) -> Iterator[Marker]:
        explorer = self._explorer
        tour = np.vstack((situation.pose.position, explorer.exploration.search.strategy.plan))
        for name, width, colour, line in (
            ("trail", 0.03, BLUE, np.array([*self._trail, situation.pose])[:, :2]),
            ("tour", 0.02, PURPLE, tour),
            ("path", 0.05, GREEN, explorer.path.points),
        ):
            if len(line) > 1:
                yield from self._shape(name, Marker.LINE_STRIP, width, colour, _points(line))
        for name, colour, pose in (("goal", RED, explorer.goal), ("home", BLUE, explorer.knowledge.home)):
            if pose is not None:
                arrow = self._marker(name, Marker.ARROW, colour, 0, pose)
                arrow.scale = Vector3(x=0.5, y=0.12, z=0.12)
                yield arrow

    def _shape(
        self,
        name: str,
        kind: int,
        size: float,
        colour: Colour,
        points: list[Point],
        number: int = 0,
        opacity: float = 1.0,
    ) -> Iterator[Marker]:
        """Nothing if there are no points, which RViz would call an error."""
        if points:
            marker = self._marker(name, kind, colour, number, Pose())
            marker.points, marker.color.a, marker.scale.x = points, opacity, size
            marker.scale.y = 0.0 if kind == Marker.LINE_STRIP else size
            marker.scale.z = size if kind == Marker.SPHERE_LIST else 0.0
            yield marker

    def _marker(self, name: str, kind: int, colour: Colour, number: int, pose: Pose) -> Marker:
        red, green, blue = colour
        marker = Marker(header=self._head, ns=name, id=number, type=kind, pose=pose_message(pose))
        marker.color = ColorRGBA(r=red, g=green, b=blue, a=1.0)
        marker.pose.position.z = 0.02  # above the map
        return marker


def _points(positions: np.ndarray) -> list[Point]:
    return [Point(x=x, y=y) for x, y in positions.tolist()]


def _action_colour(action: int) -> Colour:
    """Steps of the golden ratio keep neighbouring actions' hues apart."""
    return colorsys.hsv_to_rgb(action * 0.618 % 1, 0.85, 0.85)
