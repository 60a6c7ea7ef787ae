"""The crew as Ray actors: as many as are wanted, each replaced when it dies or goes silent."""

import logging
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from statistics import fmean

import ray

from mikiri_cluster.crew import SHIFT_S, Brief, Plan, Shift, Sighting, actor_name
from mikiri_cluster.layout import Layout, Node, best_for_learner, lay_out, place, uses_gpu
from mikiri_cluster.ray_hosts import RayHosts
from mikiri_cluster.ray_nodes import Nodes, claim
from mikiri_cluster.ray_worker import Handle, Lost, Unreachable
from mikiri_cluster.slot import Slot
from mikiri_core.errors import MikiriError
from mikiri_learner.messages import Kit, Orders, Report

LEARNER = "learner"
MAX_FAILED_STARTS = 3
# A worker that has done this many shifts started well, whatever ends it later.
SETTLED_SHIFTS = 20
LEARNER_PATIENCE = 6
NEARLY_FULL_LOAD = 0.95
# Nodes that start together with the head need this long to join it.
JOIN_S = 8
SILENT_S = 5

log = logging.getLogger("mikiri")


@dataclass(eq=False)
class Member:
    name: str
    start: int
    node: Node
    handle: Handle
    one_of: int = 0  # How many actors it believes to share the games; 0 as it winds down.

    @property
    def is_silent(self) -> bool:
        return time.monotonic() - self.handle.heard_at > SILENT_S


class RayCrew:
    def __init__(self, plan: Plan, next_start: Callable[[], int], kit: Callable[[], Kit]) -> None:
        self._hosts = RayHosts(plan)
        self._plan = replace(plan, hosting=None)
        self._next_start = next_start
        self._kit = kit
        self._nodes = Nodes(plan.store().address)
        self._learner: Member | None = None
        self._actors: dict[int, Member] = {}
        self._leavers: list[Member] = []
        self._failures: Counter[str] = Counter()
        self._arranged_for: object = None
        self._began = time.monotonic()

    def work(self, brief: Brief) -> Shift:
        learner, layout = self._arrange(brief)
        for member in self._members():
            member.handle.assign(brief.orders if member is learner else None)
        halt = self._hosts.tend()
        ray.wait([learner.handle.next_answer], timeout=SHIFT_S / 2)

        reports: list[Report] = []
        restarts = 0
        for member in self._members():
            if brief.redis_is_down:
                member.handle.excuse()
            try:
                member.handle.collect(reports)
            except Lost as cause:
                restarts += member not in self._leavers
                halt = self._lose(member, cause) or halt
        self._see_leavers_off()

        loads = [actor.handle.beat.load for actor in self._actors.values() if actor.handle.beat]
        return Shift(
            reports,
            learner_load=learner.handle.beat.load if learner.handle.beat else 0,
            # With only hosts, they set the pace unless the learner is flat out.
            actor_load=fmean(loads or [NEARLY_FULL_LOAD]),
            actors=[self._sighting(each) for each in self._members() if each is not learner],
            most_actors=layout.most_actors,
            cores=sum(node.cores for node in self._nodes.alive()),
            restarts=restarts,
            halt=halt,
        )

    def finish(self, orders: Orders) -> list[Report]:
        reports: list[Report] = []
        actors = [each for each in self._members() if each is not self._learner]
        players = [actor.handle for actor in actors if actor.handle.beat and not actor.is_silent]
        players += self._hosts.playing()
        for player in players:
            player.finish(None)
        for player in players:
            with suppress(Lost, MikiriError):
                player.collect(reports, wait=True)
        if self._learner and self._learner.handle.beat:
            self._learner.handle.finish(orders)
            try:
                self._learner.handle.collect(reports, wait=True)
            except Lost as cause:
                log.warning(f"The learner saved no last checkpoint: {cause}.")
        return reports

    def _arrange(self, brief: Brief) -> tuple[Member, Layout]:
        """Starts, moves and retires workers, if anything has changed that calls for it."""
        config, nodes, learner = self._plan.config, self._nodes.alive(), self._learner
        node = learner.node if learner else best_for_learner(config, self._nodes.with_free_gpus())
        layout = lay_out(config, brief.actors, nodes, node)
        if not learner:
            start = self._next_start()
            make = partial(Plan.learner, start=start, orders=brief.orders, kit=self._kit())
            handle = self._hire(
                make, node, layout.learner_threads, LEARNER_PATIENCE, int(uses_gpu(config, node))
            )
            learner = self._learner = Member(LEARNER, start, node, handle)
        learner.handle.use_threads(layout.learner_threads)

        room = {id: free for id, free in layout.room.items() if not self._nodes.is_shunned(id)}
        if not room and node.is_for_learner and time.monotonic() < self._began + JOIN_S:
            return learner, layout
        started = sum(bool(actor.handle.beat) for actor in self._actors.values())
        if self._arranged_for != (layout.actors, room, started):
            self._arranged_for = layout.actors, room, started
            by_id = {each.id: each for each in (*nodes, node)}
            self._place_actors(layout.actors, room or {node.id: 1}, by_id)
        return learner, layout

    def _place_actors(self, count: int, room: dict[str, int], nodes: dict[str, Node]) -> None:
        staying = Counter(actor.node.id for slot, actor in self._actors.items() if slot < count)
        places = place(count, room, staying)
        for slot, actor in sorted(self._actors.items()):
            # One that is still starting moves later, so that play begins as soon as it can.
            can_wait = not actor.handle.beat and not self._nodes.is_shunned(actor.node.id)
            if slot < count and (places[actor.node.id] > 0 or can_wait):
                places[actor.node.id] -= 1
                self._reshare(actor, count)
            else:
                self._leavers.append(self._actors.pop(slot))
        empty = [slot for slot in range(count) if slot not in self._actors]
        for slot, node in zip(empty, map(nodes.__getitem__, places.elements()), strict=False):
            start = self._next_start()
            handle = self._hire(partial(Slot, start=start, slot=slot, actors=count), node)
            self._actors[slot] = Member(actor_name(slot), start, node, handle, count)

    def _see_leavers_off(self) -> None:
        """One that is moving plays on until its successor has started."""
        awaited = {actor.name for actor in self._actors.values() if not actor.handle.beat}
        for leaver in list(self._leavers):
            if not (beat := leaver.handle.beat) or not (beat.play and beat.play.games):
                self._remove(leaver)
            elif leaver.name not in awaited:
                self._reshare(leaver, 0)

    def _reshare(self, actor: Member, count: int) -> None:
        if actor.one_of != count:
            actor.one_of = count
            actor.handle.reshare(self._next_start(), count)

    def _hire(
        self,
        make: Callable[[Plan], object],
        node: Node,
        threads: int = 1,
        patience: int = 1,
        gpus: int = 0,
    ) -> Handle:
        ours = (member.handle.cores for member in self._members() if member.node.id == node.id)
        patience_s = patience * self._plan.config.cluster.patience_s
        options = claim(node, threads, ours)
        return Handle(self._plan, make, threads, patience_s, num_gpus=gpus, **options)

    def _lose(self, member: Member, cause: Lost) -> MikiriError | None:
        """Returns why the run must end, if it is no use to try again."""
        is_wanted, name = member not in self._leavers, member.name
        self._remove(member)
        is_node_up = any(
            other.node.id == member.node.id and not other.is_silent for other in self._members()
        )
        if isinstance(cause, Unreachable) and not is_node_up:
            self._nodes.shun(member.node)
        node_is_gone = member.node.id not in {node.id for node in self._nodes.alive(afresh=True)}
        if not is_wanted:
            return None
        if member.handle.good_shifts >= SETTLED_SHIFTS:
            self._failures[name] = 0
        elif not node_is_gone:
            self._failures[name] += 1
        if self._failures[name] >= MAX_FAILED_STARTS:
            error = MikiriError(f"{name} failed {MAX_FAILED_STARTS} times in a row: {cause}")
            error.__cause__ = cause
            return error
        log.warning(f"Replacing {name}, on {member.node.name}: {cause}.")
        return None

    def _remove(self, member: Member) -> None:
        member.handle.kill()
        self._arranged_for = None
        self._actors = {slot: actor for slot, actor in self._actors.items() if actor is not member}
        self._leavers = [leaver for leaver in self._leavers if leaver is not member]
        if member is self._learner:
            self._learner = None

    def _members(self) -> list[Member]:
        actors = (self._actors[slot] for slot in sorted(self._actors))
        return list(chain(filter(None, [self._learner]), actors, self._leavers))

    def _sighting(self, actor: Member) -> Sighting:
        beat = actor.handle.beat
        seen = partial(Sighting, actor.name, actor.start, actor.node.name, actor.handle.heard_at)
        if not beat:
            return seen("starting", None)
        if not actor.one_of:
            return seen("leaving", beat.play)
        is_silent = actor.is_silent and not actor.handle.is_opening
        return seen("silent" if is_silent else "playing", beat.play)
