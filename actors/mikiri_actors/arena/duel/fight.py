"""One duel, as pure logic. The player is always locked on, and moves relative to the foe."""

from collections import deque
from collections.abc import Set
from enum import StrEnum, auto
from random import Random

from mikiri_actors.arena.duel import rules
from mikiri_actors.arena.duel.rules import Attack, Pose
from mikiri_actors.arena.fight import Result
from mikiri_actors.arena.fighters import FULL
from mikiri_actors.arena.rules import LEAST_HEALTH, Control

# How much of its turn towards the foe the camera makes in a tick.
CAMERA_EASE = 0.08
_SAME_GESTURE_TICKS = 3


class Doing(StrEnum):
    NOTHING = auto()
    ATTACK = auto()
    GUARD = auto()
    DODGE = auto()
    HEAL = auto()
    HURT = auto()
    RECOVER = auto()
    OPEN = auto()
    ROAR = auto()


# The first that is pressed wins.
_MOVES = {
    Control.DODGE: (Doing.DODGE, rules.DODGE_TICKS),
    Control.GUARD: (Doing.GUARD, rules.GUARD_TICKS),
    Control.HEAL: (Doing.HEAL, rules.HEAL_TICKS),
    Control.ATTACK: (Doing.ATTACK, rules.SWING_TICKS),
}
# As factors of the direction to the foe. Places are complex numbers, seen from above.
_STEPS = {Control.FORWARD: 1, Control.BACK: -1, Control.LEFT: 1j, Control.RIGHT: -1j}


class Duellist:
    def __init__(self, place: complex) -> None:
        self.place, self.health, self.flash = place, float(FULL), 0
        self.begin(Doing.NOTHING)

    def begin(self, doing: Doing, lasts: int = 0) -> None:
        self.doing, self.ticks, self.lasts = doing, 0, lasts

    def wound(self, damage: float, flashes: bool = True) -> None:
        self.health -= damage
        self.health *= self.health >= LEAST_HEALTH
        self.flash = rules.FLASH_TICKS if flashes else self.flash

    def move(self, by: complex) -> None:
        self.place += by
        self.place *= min(1, rules.RING_RADIUS / max(abs(self.place), 1))


class InputLag:
    """Delays each change of the controls by a random time, and keeps their order."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self._coming: deque[tuple[int, Set[Control], Set[Control]]] = deque()
        self._given: Set[Control] = frozenset()
        self._held: Set[Control] = frozenset()
        self._lag, self._changed_at = 0, -_SAME_GESTURE_TICKS

    def delay(
        self, now: int, pressed: Set[Control], held: Set[Control]
    ) -> tuple[Set[Control], Set[Control]]:
        if pressed or held != self._given:
            if now - self._changed_at >= _SAME_GESTURE_TICKS:
                self._lag = self._random.randint(*rules.LAG_TICKS)
            self._given, self._changed_at = frozenset(held), now
            self._coming.append((now + self._lag, frozenset(pressed), self._given))
        arrived: set[Control] = set()
        while self._coming and self._coming[0][0] <= now:
            _, keys, self._held = self._coming.popleft()
            arrived |= keys
        return arrived, self._held | arrived


class Duel:
    def __init__(self, random: Random) -> None:
        self._random = random
        self._lag = InputLag(Random(random.getrandbits(64)))
        self.camera = 1j ** random.uniform(0, 4)  # The direction in which it looks.
        self.player, self.foe = Duellist(-2.5 * self.camera), Duellist(2.5 * self.camera)
        self.ticks = self.phase = 0
        self.flasks = rules.FLASKS
        self.result: Result | None = None
        self.combo: list[Attack] = []  # The attack under way, and those to follow.
        self._deck: list[tuple[Attack, ...]] = []
        self._dodge: complex = 0
        self._began_as = rules.READY
        self._rest()

    @property
    def bars(self) -> dict[str, float]:
        return {
            "boss_hp": self.foe.health / FULL,
            "player_hp": self.player.health / FULL,
            "flasks": self.flasks / rules.FLASKS,
        }

    @property
    def gap(self) -> float:
        return abs(self.foe.place - self.player.place)

    @property
    def pose(self) -> Pose:
        foe, before = self.foe, self._began_as
        resting = {Doing.OPEN: rules.SLUMPED, Doing.ROAR: rules.ROARING}.get(foe.doing, rules.READY)
        poses: tuple[tuple[int, Pose], ...] = (4, before), (10, resting)
        if foe.doing is Doing.ATTACK:
            poses = *self.combo[0].windup, (rules.STRIKE_TICKS, self.combo[0].struck)
        left = foe.ticks
        for ticks, pose in poses:
            if left < ticks:
                return Pose(
                    *(a + (b - a) * left / ticks for a, b in zip(before, pose, strict=True))
                )
            left, before = left - ticks, pose
        return before

    def tick(self, pressed: Set[Control] = frozenset(), held: Set[Control] = frozenset()) -> None:
        self.ticks += 1
        for each in (self.player, self.foe):
            each.ticks, each.flash = each.ticks + 1, max(0, each.flash - 1)
        if self.result:
            return
        facing = (self.foe.place - self.player.place) / self.gap
        self._play(*self._lag.delay(self.ticks, pressed, held), facing)
        self._answer(facing)
        if (overlap := rules.CLOSEST_GAP - self.gap) > 0:
            self.player.move(-overlap * facing)
            self.foe.move(max(0, rules.CLOSEST_GAP - self.gap) * facing)
        self.camera *= (facing / self.camera) ** CAMERA_EASE
        if not (self.player.health and self.foe.health):
            self.result = Result.VICTORY if self.player.health else Result.DEATH

    def _play(self, pressed: Set[Control], held: Set[Control], facing: complex) -> None:
        player = self.player
        if player.ticks >= player.lasts:
            player.begin(Doing.NOTHING)
        for control, (doing, lasts) in _MOVES.items():
            cuts_short = player.doing is Doing.ATTACK and doing in (Doing.DODGE, Doing.GUARD)
            can = (player.doing is Doing.NOTHING or cuts_short) and (
                self.flasks or doing is not Doing.HEAL
            )
            if control in pressed and can:
                player.begin(doing, lasts)
                self._dodge = 0
                break

        step = sum(direction for control, direction in _STEPS.items() if control in held)
        if player.doing is Doing.DODGE and player.ticks < rules.EVADE_TICKS:
            if player.ticks <= rules.STEER_TICKS:
                self._dodge = self._dodge or step
            way = self._dodge or -1
            player.move(rules.DODGE_SPEED * facing * way / abs(way))
        elif step and player.doing is not Doing.HURT:
            speed = rules.PLAYER_SPEED * (0.4 if player.doing in (Doing.GUARD, Doing.HEAL) else 1)
            player.move(speed * facing * step / abs(step))

        if (player.doing, player.ticks) == (Doing.HEAL, rules.HEALS_AT):
            player.health, self.flasks = min(FULL, player.health + rules.HEAL), self.flasks - 1
        swing_lands = (player.doing, player.ticks) == (Doing.ATTACK, rules.SWING_LANDS_AT)
        if swing_lands and self.gap <= rules.SWING_REACH:
            is_open = self.foe.doing is Doing.OPEN
            self.foe.wound(rules.SWING_DAMAGE if is_open else rules.GUARDED_SWING_DAMAGE, is_open)

    def _answer(self, facing: complex) -> None:
        """The foe's tick. Its attacks close any gap, so that nobody can walk away from them."""
        foe = self.foe
        if foe.doing in (Doing.ATTACK, Doing.NOTHING):
            wanted = rules.STRIKING_GAP if foe.doing is Doing.ATTACK else rules.RESTING_GAP
            towards = max(-rules.FOE_SPEED / 2, min(rules.FOE_SPEED, self.gap - wanted))
            foe.move(facing * (self._circling * (foe.doing is Doing.NOTHING) - towards))
        if foe.ticks < foe.lasts:
            return
        if foe.doing is Doing.ATTACK:
            is_thwarted = self._strike(self.combo[0])
            if self.combo[1:]:
                self._turn_to(Doing.RECOVER, rules.RECOVER_TICKS * bool(self.combo[0].damage))
            elif is_thwarted:
                self._turn_to(Doing.OPEN, rules.OPEN_TICKS)
            else:
                self._turn_to(Doing.RECOVER, rules.RECOVER_TICKS)
            del self.combo[0]
        elif self.combo or foe.doing is Doing.NOTHING:
            self.combo = self.combo or self._drawn()
            self._turn_to(Doing.ATTACK, self.combo[0].lands_at)
        elif not self.phase and foe.health <= rules.SECOND_PHASE_AT:
            self.phase, self._deck = 1, []
            self._turn_to(Doing.ROAR, rules.ROAR_TICKS)
        else:
            self._rest()

    def _strike(self, attack: Attack) -> bool:
        """Whether the player deflected or dodged it."""
        player, side = self.player, -self._dodge.imag
        if not attack.damage:
            return False
        evades = player.doing is Doing.DODGE and player.ticks < rules.EVADE_TICKS
        guards = player.doing is Doing.GUARD and not attack.dodge_to
        if evades and side and attack.dodge_to in (0, side):
            self.foe.wound(rules.DODGE_DAMAGE)
            return True
        if guards and player.ticks < rules.DEFLECT_TICKS:
            self.foe.wound(rules.DEFLECT_DAMAGE)
            player.begin(Doing.NOTHING)
            return True
        player.wound(attack.damage * (rules.BLOCKED_SHARE if guards else 1))
        player.begin(Doing.HURT, rules.HURT_TICKS)
        return False

    def _drawn(self) -> list[Attack]:
        deck = rules.PHASES[self.phase].deck
        self._deck = self._deck or self._random.sample(deck, len(deck))
        return list(self._deck.pop())

    def _rest(self) -> None:
        self._circling = 1j * self._random.uniform(-1, 1) * rules.FOE_SPEED / 2
        self._turn_to(Doing.NOTHING, self._random.randint(*rules.PHASES[self.phase].pause))

    def _turn_to(self, doing: Doing, lasts: int) -> None:
        self._began_as = self.pose
        self.foe.begin(doing, lasts)
