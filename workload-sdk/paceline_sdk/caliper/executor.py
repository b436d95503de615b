"""Runs a JavaScript workload: it asks Node for calls of `submitTransaction`, and counts their requests."""

from paceline_sdk.caliper.node_process import NodeProcess
from paceline_sdk.caliper.reasons import failure_of
from paceline_sdk.caliper.request_pacer import BEYOND, RequestPacer
from paceline_sdk.caliper.responsiveness import Responsiveness
from paceline_sdk.caliper.unused_operations import UnusedOperations
from paceline_sdk.load.round_schedule import NEVER
from paceline_sdk.load.timer_slack import sleep_precisely
from paceline_sdk.operation import Operation
from paceline_sdk.shared.caliper import WHAT_COUNTS
from paceline_sdk.shared.errors import TaskError
from paceline_sdk.shared.reasons import WorkerReason
from paceline_sdk.shared.values import Json
from paceline_sdk.tasks.control import Control
from paceline_sdk.user_code import calls


class _Call:
    """A call that has not returned."""

    __slots__ = ("active", "due", "index", "is_warm", "open", "operation", "timed_out")

    def __init__(self, operation: Operation, is_warm: bool) -> None:
        self.operation: Operation | None = operation
        """The operation that its first request will be, until that is sent."""
        self.index, self.is_warm = operation.index, is_warm
        self.due = operation._due if operation._due != operation._started else None
        """Where its requests' latencies start. None if each starts when the request is sent."""
        self.active = operation._started
        """When it last showed that it is not stuck."""
        self.open, self.timed_out = 0, False


class Executor:
    """Times are monotonic nanoseconds."""

    def __init__(
        self, node: NodeProcess, pacer: RequestPacer, loop: Responsiveness, titles: Json, *, controlled: bool
    ) -> None:
        """`titles` names the methods for messages. A round is `controlled` by a JavaScript controller."""
        self._node, self._pacer, self._loop, self._titles = node, pacer, loop, titles
        self._calls: dict[int, _Call] = {}
        self._requests: dict[int, tuple[Operation, _Call | None]] = {}
        self._unused = UnusedOperations()
        self._latest_call = self._latest_return = self._in_flight = self._surplus = 0
        self._unsent, self._batch = 0, 1
        """How many calls have yet to send, and how many requests each is expected to send at once."""
        self._controlled, self._allowed = controlled, not controlled
        self._latest_request = self._paced_since = NEVER
        node.handlers |= {
            "sent": self._note_sent,
            "ended": self._note_ended,
            "returned": self._note_returned,
            "allowed": self._allow,
        }

    def is_warming_up(self, id_: int | None) -> bool:
        return id_ in self._calls and self._calls[id_].is_warm

    def run(self, start: int, control: Control) -> None:
        pacer, node, clock = self._pacer, self._node, self._pacer.clock
        control.oldest_operation = self._oldest_request
        pacer.outcomes.activity.in_flight = self._open_operations
        sleep_precisely()
        pacer.begin(start)
        origin = self._latest_request = self._paced_since = max(start + pacer.share.delay, clock())
        while clock() < origin and not (control.stopping.is_set() or pacer.is_over(clock(), in_flight=False)):
            node.exchange(min(origin - clock(), pacer.tick))
        node.outbox += [["measure"], ["pace"]]
        next_sweep = clock()
        while True:
            if (now := clock()) >= next_sweep:
                pacer.stall = max(pacer.stall, now - next_sweep, self._loop.longest)
                next_sweep = now + pacer.tick
                if control.stopping.is_set():
                    pacer.abort()
                self._sweep(now)
            may_send = now < self._latest_return + min(self._unused.patience, pacer.share.timeout)
            if pacer.is_over(now, in_flight=bool(self._in_flight or self._calls or may_send)):
                break
            wake_at = min(self._make_calls(now), next_sweep)
            node.exchange(wake_at - clock())
        node.handlers |= dict.fromkeys(("sent", "ended", "returned"), lambda *_: None)

    def _make_calls(self, now: int) -> int:
        """Make the calls that are due, and return when the next one is."""
        pacer, unused, retry_at = self._pacer, self._unused, NEVER
        while unused and self._allowed and not pacer.is_past_its_time and (retry_at := unused.due) <= now:
            self._call(unused.retry(now))
            retry_at = NEVER
        while self._allowed and not pacer.closed:
            if now < pacer.due:
                return min(pacer.due, retry_at)
            slots = pacer.room_at(now)
            if self._in_flight + self._unsent * (self._batch - 1) >= slots:
                is_ramping = not pacer.paced and slots < pacer.share.slots
                return min(pacer.next_slot_at(slots) if is_ramping else NEVER, retry_at)
            if taken := pacer.take(now):
                self._in_flight += 1
                self._use(taken, now)
                retry_at = min(retry_at, unused.due)
        return retry_at

    def _use(self, operation: Operation, now: int) -> None:
        """While the module has nothing to send, no backlog may build up: it would count as latency."""
        if not self._unused.is_dry:
            self._call(operation)
        elif self._unused and self._pacer.share.duration and operation._due != operation._started:
            self._give_back(operation)
        else:
            self._unused.add(operation, now, was_called=False)

    def _call(self, operation: Operation) -> None:
        self._latest_call += 1
        self._unsent += 1
        self._calls[self._latest_call] = _Call(operation, operation in self._pacer.period.warm_operations)
        self._node.outbox.append(["call", self._latest_call, operation.index])
        if self._controlled:
            self._allowed, self._paced_since = False, operation._started
            self._node.outbox.append(["pace"])

    def _allow(self) -> None:
        self._allowed = True

    def _note_sent(self, request: int, id_: int | None, its_time: int, late: int, name: object) -> None:
        """`late` is how long before that the call had returned, or 0."""
        pacer, call, sent = self._pacer, self._calls.get(id_ or 0), its_time - self._loop.offset
        if call and call.operation:
            operation = self._take_operation(call)
        elif self._unused:
            operation = self._unused.take()
        elif pacer.closed and not (call or late):
            return
        else:
            operation = self._take_ahead(sent, call.index if call else BEYOND)
        operation._due = operation._started = self._latest_request = sent
        self._requests[request] = (operation, call)
        self._unused.note_request(late)
        if name is not None:
            operation.name = str(name)
        if call:
            call.open += 1
            if call.open > self._batch:
                self._batch = call.open
            if call.due is not None:
                operation._due = min(call.due, sent)

    def _take_operation(self, call: _Call) -> Operation:
        assert call.operation
        operation, call.operation = call.operation, None
        self._unsent -= 1
        return operation

    def _take_ahead(self, now: int, first_index: int) -> Operation:
        operation = self._pacer.take_ahead(now, first_index)
        self._in_flight += 1
        self._surplus += operation.index == BEYOND
        return operation

    def _note_ended(self, request: int, its_time: int, reason: str | None) -> None:
        if (known := self._requests.pop(request, None)) is None:
            return
        operation, call = known
        if reason is not None:
            operation.fail(*failure_of(reason))
        ended = max(its_time - self._loop.offset, operation._started)
        # A call that goes on for ever must not keep a timed round from ending.
        if call and not (self._pacer.closed and self._pacer.is_past_its_time):
            call.active = ended
        self._finish(operation, call, ended)

    def _finish(self, operation: Operation, call: _Call | None, ended: int) -> None:
        self._in_flight -= 1
        self._pacer.outcomes.finish(operation, ended)
        if call:
            # A later request of this call was waiting for this one, and not for its turn.
            call.open, call.due = call.open - 1, None

    def _note_returned(self, id_: int) -> None:
        if (call := self._calls.pop(id_, None)) is None:
            return
        pacer = self._pacer
        now = self._latest_return = pacer.clock()
        if call.operation and (self._surplus or pacer.share.users):
            self._surplus = max(self._surplus - 1, 0)
            self._give_back(self._take_operation(call))
        elif call.operation:
            self._unused.add(self._take_operation(call), now, was_called=True)
        if pacer.share.users:
            pacer.end_turn(call.index, now)

    def _give_back(self, operation: Operation) -> None:
        self._in_flight -= 1
        self._pacer.give_back(operation, self._pacer.clock())

    def _sweep(self, now: int) -> None:
        """Time out the requests and the calls that are stuck."""
        pacer, timeout = self._pacer, self._pacer.share.timeout
        self._loop.check(now)
        for request, (operation, call) in list(self._requests.items()):
            if now - operation._started <= timeout:
                break
            del self._requests[request]
            self._time_out(operation, call, "send")
        for id_, call in list(self._calls.items()):
            if now - call.active > timeout and (not call.open or pacer.is_past_its_time):
                if not call.timed_out:
                    stuck = (
                        self._take_operation(call) if call.operation else self._take_ahead(now, call.index)
                    )
                    stuck._due, stuck._started = min(stuck._due, call.active), call.active
                    self._time_out(stuck, None, "submit")
                self._note_returned(id_)
        while self._unused and pacer.is_past_its_time:
            self._give_back(self._unused.take())
        is_idle = self._unused.is_dry and self._unused and not (self._requests or pacer.share.duration)
        if is_idle and now - self._latest_request > timeout:
            problem = f"has sent no request for {timeout / 1e9:g} s, so the round cannot reach its txNumber"
            raise TaskError(
                WorkerReason.WORKLOAD_FAILED, f"{self._titles['submit']} {problem}: {WHAT_COUNTS}"
            )

    def _time_out(self, operation: Operation, call: _Call | None, method: str) -> None:
        timeout = self._pacer.share.timeout
        limit = f"the operationTimeout of {timeout / 1e9:g} s"
        if call:
            call.timed_out = True
        operation.fail("Timeout", f"{self._titles[method]} took longer than {limit}")
        self._finish(operation, call, operation._started + timeout)

    def _open_operations(self) -> list[Operation | None]:
        """Called from another thread too."""
        unsent = [call.operation for call in self._calls.copy().values()]
        return [*unsent, *(operation for operation, _ in self._requests.copy().values())]

    def _oldest_request(self) -> calls.Call | None:
        """Called from another thread."""
        if oldest := next(iter(self._requests.copy().values()), None):
            return calls.Call(self._titles["send"], oldest[0]._started)
        if self._allowed or self._pacer.closed:
            return None
        return calls.Call("applyRateControl of the rate controller", self._paced_since)
