"""What an operator asks of the explorer: its services, and the topics that RViz's tools publish."""

from collections.abc import Callable
from functools import partial

from geometry_msgs.msg import PointStamped, PoseStamped
from std_srvs.srv import Trigger

from explore_nav.errors import InputError
from explore_nav.maps.pose import Pose
from explore_nav.planning.archive import Archive
from explore_nav.planning.explorer import Answer, Explorer
from explore_nav.ros.locator import Locator
from explore_nav.ros.messages import pose_of
from explore_nav.ros.node import TickingNode
from explore_nav.ros.outputs import GOAL_TOPIC


class Commands:
    """`after_each` lets the node act on a command before it is answered."""

    def __init__(
        self,
        node: TickingNode,
        explorer: Explorer,
        archive: Archive,
        locator: Locator,
        after_each: Callable[[], None],
    ) -> None:
        self._logger = node.get_logger()
        self._explorer, self._locator, self._after_each = explorer, locator, after_each
        self.last_answer = ""
        services = {
            "start": explorer.start,
            "pause": explorer.pause,
            "reset": explorer.reset,
            "survey": explorer.survey,
            "save": archive.save,
        }
        for name, command in services.items():
            node.create_service(Trigger, f"explorer/{name}", partial(self._serve, name, command))
        node.create_subscription(PointStamped, "clicked_point", self._add_interest, 10)
        # With our goal remapped to a navigator's goal_pose, we would be obeying ourselves.
        if node.resolve_topic_name("goal_pose") != node.resolve_topic_name(GOAL_TOPIC):
            node.create_subscription(PoseStamped, "goal_pose", self._go_to, 1)

    def note(self, name: str, answer: Answer) -> None:
        if answer.accepted:
            self.last_answer = f"{name}: {answer.message}"
            self._logger.info(self.last_answer)
        else:
            self.last_answer = f"{name} refused: {answer.message}"
            self._logger.warning(self.last_answer)

    def _serve(
        self, name: str, command: Callable[[], Answer], _: Trigger.Request, response: Trigger.Response
    ) -> Trigger.Response:
        response.success, response.message = self._obey(name, command)
        return response

    def _go_to(self, goal: PoseStamped) -> None:
        in_map = partial(self._locator.to_map, pose_of(goal.pose), goal.header.frame_id)
        self._obey("goal_pose", lambda: self._explorer.go_to(in_map()))

    def _add_interest(self, click: PointStamped) -> None:
        in_map = partial(self._locator.to_map, Pose(click.point.x, click.point.y), click.header.frame_id)
        self._obey("clicked_point", lambda: self._explorer.add_interest(in_map().position))

    def _obey(self, name: str, command: Callable[[], Answer]) -> Answer:
        try:
            answer = command()
        except InputError as error:
            answer = Answer(False, str(error))
        self.note(name, answer)
        self._after_each()
        return answer
