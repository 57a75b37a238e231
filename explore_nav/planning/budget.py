"""How much farther the robot may drive, under budgets of time, distance and battery."""

import math

from explore_nav.parameters import Parameters

# Room for turning round, lining up at home, and a way home that is slower than the mission so far.
SPARE_S, SPARE_M = 12.0, 1.5
TIME_CAUTION, DISTANCE_CAUTION = 1.2, 1.05
BATTERY_STEP = 0.01  # many batteries report whole percent
FRESH_BATTERY = 0.1  # a rise of this much is another battery
LEAST_DRAIN_TIME_S, ROUNDING_TIME_S = 5.0, 30.0


class Budget:
    """What one mission has spent. Pauses are free, except for the battery."""

    def __init__(self) -> None:
        self.time_s = self.distance_m = 0.0
        self._battery: tuple[float, float] | None = None  # time and share
        self._drained = self._drained_in_s = 0.0

    @property
    def knows_battery(self) -> bool:
        return self._battery is not None

    def renew(self) -> None:
        self.time_s = self.distance_m = 0.0

    def set_battery(self, now: float, share: float, is_working: bool) -> None:
        """Only time at work counts towards the drain: standing idle or on the charger would flatter it."""
        if not 0 <= share <= 1:
            return
        (then, before), self._battery = self._battery or (now, share), (now, share)
        if is_working and share < before + FRESH_BATTERY:
            self._drained += before - share
            self._drained_in_s += now - then

    def range_left(self, now: float, parameters: Parameters) -> tuple[float, str]:
        """The cost in D that can still be driven, and the budget that sets it."""
        # Five metres at top speed are mixed in, so that the first seconds give a sane pace.
        pace = (self.time_s + 5 / parameters.max_speed) / (self.distance_m + 5)
        seconds_per_metre = TIME_CAUTION * max(pace, 1 / parameters.max_speed)
        ranges = [(math.inf, "")]
        if parameters.distance_budget:
            metres = parameters.distance_budget - self.distance_m - SPARE_M
            ranges.append((metres / DISTANCE_CAUTION, "distance_budget"))
        if parameters.time_budget:
            ranges.append(
                ((parameters.time_budget - self.time_s - SPARE_S) / seconds_per_metre, "time_budget")
            )
        if parameters.battery_reserve and self._battery is not None:
            heard, share = self._battery
            drain = max(self._drained, 0) / max(self._drained_in_s, LEAST_DRAIN_TIME_S)
            drain += BATTERY_STEP / max(self._drained_in_s, ROUNDING_TIME_S)
            seconds = (share - BATTERY_STEP - parameters.battery_reserve) / drain - (now - heard)
            ranges.append(((seconds - SPARE_S) / seconds_per_metre, "battery_reserve"))
        return min(ranges)
