"""Which call goes next. The order is what keeps a round fair wherever it stops.

- Verdicts owed from before go ahead of any new passage, and writers never far outrun judges.
- Drafts start in one order across all writers, so that none gets far ahead.
- A beat's verdicts wait for its other drafts, so that each judge gets them in shuffled order.
- A draft starts only when the money for its verdicts is there too.
- A model in trouble holds up nobody else.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from scenegrid.definition import Model
from scenegrid.measure.availability import Availability
from scenegrid.measure.budget import Budget
from scenegrid.measure.calls import Call, Calls

_Sitting = tuple[str, int]
"""One beat in one round."""


@dataclass(eq=False)
class _Lane:
    model: Model
    batched: bool
    busy: int = 0
    drafts: list[Call] = field(default_factory=list)
    verdicts: list[Call] = field(default_factory=list)
    overdue: int = 0
    """How many of the verdicts that were owed at the start have yet to be sent."""

    @property
    def behind(self) -> bool:
        # Without a short queue, the judge would stand idle while the next passages are written.
        return len(self.verdicts) > (0 if self.overdue > 0 else self.model.concurrency)


def _sitting(call: Call) -> _Sitting:
    return call.item.beat, call.item.round


class Order:
    def __init__(
        self,
        owed: list[Call],
        calls: Calls,
        budget: Budget,
        availability: Availability,
        troubled: Callable[[Model], bool],
    ) -> None:
        self._definition = calls.definition
        self._budget = budget
        self._halted = availability.halted
        self._troubled = troubled
        self._lanes = {
            name: _Lane(model, calls.in_batches(model))
            for name, model in calls.definition.models.items()
        }
        self._drafting: defaultdict[_Sitting, Counter[str]] = defaultdict(Counter)
        self._parked: defaultdict[_Sitting, list[Call]] = defaultdict(list)
        self._controls: defaultdict[_Sitting, list[Call]] = defaultdict(list)
        self._earmarked = 0.0
        self.paused: set[str] = set()
        """Models whose version is being checked."""
        self.unaffordable = 0.0
        """The money that the next call needs, once it is clear that there won't be enough."""
        for call in sorted(owed, key=lambda call: call.item.kind != "passage"):
            if call.item.kind == "control" and _sitting(call) in self._drafting:
                self._controls[_sitting(call)].append(call)
            else:
                self.add(call)
        for lane in self._lanes.values():
            lane.overdue = len(lane.verdicts)

    def add(self, call: Call, fresh: bool = False) -> None:
        """A fresh verdict is one on a passage that has only just arrived."""
        if call.item.kind == "passage":
            self._drafting[_sitting(call)][call.model.id] += 1
            heapq.heappush(self._lanes[call.model.id].drafts, call)
            return
        if call.model.id in self._halted:
            return
        self._earmarked += call.item.worst
        if fresh and _sitting(call) in self._drafting:
            self._parked[_sitting(call)].append(call)
        else:
            heapq.heappush(self._lanes[call.model.id].verdicts, call)

    def earmark(self, amount: float) -> None:
        self._earmarked += amount

    def take(self, idle: bool) -> Call | None:
        """The next call, with its money held. When idle, no more money is going to come free."""
        lanes = self._lanes.values()
        self._unpark(all_of_them=idle)
        # Dropping a draft can release its beat's controls, so verdicts get a second look.
        call = self._next_verdict() or self._next_draft(idle) or self._next_verdict()
        if call is None and idle:
            waiting = [lane.verdicts[0] for lane in lanes if lane.verdicts]
            if waiting := waiting or [lane.drafts[0] for lane in lanes if lane.drafts]:
                self.unaffordable = min(waiting).item.worst
        return call

    def take_urgent(self) -> Call | None:
        """Only a verdict on an adult passage, whose text will not outlive the run."""
        self._unpark(all_of_them=True)
        return self._next_verdict(urgent_only=True)

    def finish(self, call: Call) -> None:
        """A direct call has ended."""
        self._earmarked -= call.aside
        self._lanes[call.model.id].busy -= 1
        self._drafted(call)

    def _drop(self, lane: _Lane) -> None:
        while lane.drafts:
            self._drafted(lane.drafts.pop())
        while lane.verdicts:
            self._earmarked -= lane.verdicts.pop().item.worst

    def _next_verdict(self, urgent_only: bool = False) -> Call | None:
        for name in self._halted:
            self._drop(self._lanes[name])
        ready = (lane for lane in self._lanes.values() if lane.verdicts and self._has_room(lane))
        for lane in sorted(ready, key=lambda lane: lane.verdicts[0].place):
            item = lane.verdicts[0].item
            if self._budget.covers(item.worst) and (item.adult or not urgent_only):
                self._earmarked -= item.worst
                lane.overdue -= 1
                return self._start(lane, heapq.heappop(lane.verdicts))
        return None

    def _next_draft(self, idle: bool) -> Call | None:
        lanes = self._lanes.values()
        if any(
            lane.verdicts if idle else lane.behind and not self._held_up(lane) for lane in lanes
        ):
            return None
        while lane := self._first_to_draft(lanes):
            call = lane.drafts[0]
            panel = self._definition.panel(lane.model, call.scene.beat)
            if all(judge.id in self._halted for judge in panel):
                self._drafted(heapq.heappop(lane.drafts))
            elif self._budget.covers(call.item.worst + call.aside + self._claimed(idle)):
                return self._start(lane, heapq.heappop(lane.drafts))
            elif not idle:
                break
            elif call.item.adult:
                self.unaffordable = call.item.worst + call.aside
                self._drafted(heapq.heappop(lane.drafts))
            elif self._budget.covers(call.item.worst):
                # Verdicts seldom cost their worst case, and this passage can wait for any left.
                return self._start(lane, heapq.heappop(lane.drafts))
            else:
                break
        return None

    def _claimed(self, idle: bool) -> float:
        # Rounded, or float dust would keep free calls from a budget of nothing.
        return 0 if idle else round(self._earmarked, 9)

    def _first_to_draft(self, lanes: Iterable[_Lane]) -> _Lane | None:
        waiting = (lane for lane in lanes if lane.drafts)
        for lane in sorted(waiting, key=lambda lane: lane.drafts[0].place):
            if self._has_room(lane):
                return lane
            if not self._held_up(lane):
                break
        return None

    def _has_room(self, lane: _Lane) -> bool:
        out = lane.model.id in self.paused or lane.model.id in self._halted
        return lane.busy < lane.model.concurrency and not out

    def _held_up(self, lane: _Lane) -> bool:
        return lane.model.id in self.paused or self._troubled(lane.model)

    def _start(self, lane: _Lane, call: Call) -> Call:
        self._budget.hold(call.item.worst)
        self._earmarked += call.aside
        if lane.batched:
            self._drafted(call)
        else:
            lane.busy += 1
        return call

    def _drafted(self, call: Call) -> None:
        if call.item.kind != "passage":
            return
        sitting = _sitting(call)
        self._drafting[sitting] -= Counter([call.model.id])
        if not self._drafting[sitting]:
            del self._drafting[sitting]
            self._release(sitting)

    def _unpark(self, all_of_them: bool) -> None:
        for sitting in list(self._parked):
            writers = (self._lanes[name] for name in self._drafting[sitting])
            if all_of_them or all(map(self._held_up, writers)):
                self._release(sitting)

    def _release(self, sitting: _Sitting) -> None:
        for call in self._parked.pop(sitting, ()):
            heapq.heappush(self._lanes[call.model.id].verdicts, call)
        for call in self._controls.pop(sitting, ()):
            self.add(call)
