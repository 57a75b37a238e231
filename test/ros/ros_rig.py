"""A test's own ROS node, the processes that it starts, and waiting for conditions."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import rclpy
import yaml
from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_srvs.srv import Trigger

from explore_nav.ros.messages import values_of

ROOT = Path(__file__).parents[2]
PATIENCE_S = 60.0  # for a loaded machine; a passing test never waits it out
LATCHED = QoSProfile(depth=50, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Rig:
    def __init__(self, domain, folder):
        self.folder = folder
        self.saves = folder / "saves"
        self.environment = os.environ | {"ROS_DOMAIN_ID": str(domain), "ROS_LOG_DIR": str(folder / "log")}
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, domain_id=domain)
        self.node = rclpy.create_node("rig", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._logs = {}
        self.shared_parameters = {"save_folder": str(self.saves), "max_speed": 0.5, "robot_radius": 0.175}
        self.watch_namespace("")

    def watch_namespace(self, namespace):
        self.namespace = namespace
        self.statuses = self.record(DiagnosticStatus, f"{namespace}/explorer/status", LATCHED)

    def start(self, name, *ros_arguments, **parameters):
        """Every node gets all parameters under `/**`, as from one file."""
        file = self.folder / f"{len(self._logs)}.yaml"
        file.write_text(yaml.safe_dump({"/**": {"ros__parameters": self.shared_parameters | parameters}}))
        command = [sys.executable, "-m", f"explore_nav.ros.{name}_node", "--ros-args", "--params-file", file]
        return self.run(*command, "-r", f"__ns:={self.namespace or '/'}", *ros_arguments)

    def run(self, *command):
        log = self.folder / f"{len(self._logs)}.log"
        search_path = os.pathsep.join(filter(None, (str(ROOT), os.environ.get("PYTHONPATH"))))
        with log.open("w") as output:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=self.folder,
                env=self.environment | {"PYTHONPATH": search_path},
                start_new_session=True,
            )
        self._logs[process] = log
        return process

    def log(self, process):
        return self._logs[process].read_text()

    def record(self, kind, topic, qos=50):
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    def publisher(self, kind, topic, qos=10):
        """Returns once someone listens."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.wait_for(publisher.get_subscription_count, f"a subscriber to {topic}")
        return publisher

    @property
    def status(self):
        """The explorer's latest values, and its `state`."""
        if not self.statuses:
            return {"state": "", "reason": "", "last_answer": "", "last_error": "", "distance_m": "0"}
        return {"state": self.statuses[-1].message, **values_of(self.statuses[-1])}

    def wait_for(self, condition, what="the condition", seconds=PATIENCE_S):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"gave up waiting for {what}; the status is {self.status}"
            self._executor.spin_once(timeout_sec=0.02)

    def wait_for_state(self, *states, seconds=PATIENCE_S):
        self.wait_for(lambda: self.status["state"] in states, f"the state {states}", seconds)

    def wait_for_end(self, seconds=2 * PATIENCE_S):
        self.wait_for_state("complete", "incomplete", seconds=seconds)
        assert self.status["state"] == "complete", self.status

    def wait_for_words(self, *words, key="reason"):
        self.wait_for(lambda: all(word in self.status[key] for word in words), f"{words} in the {key}")

    def wait_for_exit(self, process):
        self.wait_for(lambda: process.poll() is not None, "the process to end")
        return process.returncode

    def watch(self, seconds):
        """For showing that something does not happen."""
        until = time.monotonic() + seconds
        self.wait_for(lambda: time.monotonic() > until)

    def call(self, kind, service, **request):
        client = self.node.create_client(kind, f"{self.namespace}/{service}")
        self.wait_for(client.service_is_ready, service)
        future = client.call_async(kind.Request(**request))
        self.wait_for(future.done, f"an answer from {service}")
        self.node.destroy_client(client)
        return future.result()

    def trigger(self, name):
        return self.call(Trigger, f"explorer/{name}")

    def set_parameter(self, name, value):
        change = Parameter(name, value=value).to_parameter_msg()
        return self.call(SetParameters, "explorer/set_parameters", parameters=[change]).results[0]

    def close(self):
        running = [process for process in self._logs if process.poll() is None]
        for process in running:
            process.send_signal(signal.SIGINT)
        deadline = time.monotonic() + 15
        while any(process.poll() is None for process in running) and time.monotonic() < deadline:
            self._executor.spin_once(timeout_sec=0.02)
        for process in running:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        self._executor.shutdown()
        for action_server in list(self.node.waitables):  # destroy_node leaves these on the graph
            action_server.destroy()
        self.node.destroy_node()
        rclpy.shutdown(context=self._context)
        return "\n".join(map(self.log, self._logs))
