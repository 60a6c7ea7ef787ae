"""What each fighter does by itself. What they do to each other is in `fight`."""

from collections.abc import Set
from dataclasses import dataclass
from enum import Enum, auto
from random import Random

from mikiri_actors.arena import rules
from mikiri_actors.arena.rules import Attack, Breed, Control

FULL = 100.0
TRAIL_WAIT_TICKS = 30
TRAIL_SPEED = 0.8


@dataclass
class Gauge:
    """A bar's value, and the trail that lingers where the value was before it fell."""

    value: float
    trail: float = 0.0
    trail_wait: int = 0

    def add(self, amount: float) -> None:
        self.value = min(FULL, self.value + amount)

    def drain(self, amount: float) -> None:
        self.trail = max(self.trail, self.value)
        self.trail_wait = TRAIL_WAIT_TICKS
        self.value = max(0.0, self.value - amount)

    def tick(self) -> None:
        if self.trail_wait:
            self.trail_wait -= 1
        else:
            self.trail = max(0.0, self.trail - TRAIL_SPEED)


class Stance(Enum):
    READY = auto()
    WINDUP = auto()
    STRIKE = auto()
    GUARD = auto()
    DODGE = auto()
    REELING = auto()
    FALLEN = auto()


class Fighter:
    def __init__(self, x: float) -> None:
        self.x = x
        self.health = Gauge(FULL)
        self.posture = Gauge(0.0)
        self.take(Stance.READY, 0)

    def take(self, stance: Stance, ticks: int) -> None:
        self.stance = stance
        self.age = 0
        self.ticks_left = ticks

    def wound(self, damage: float) -> None:
        self.health.drain(round(damage))
        if self.health.value < rules.LEAST_HEALTH:
            self.health = Gauge(0.0)
            self.take(Stance.FALLEN, rules.FALL_TICKS)

    def strain(self, posture: float) -> bool:
        """Adds to posture, and says whether that broke it."""
        self.posture.add(posture)
        broken = self.posture.value == FULL
        if broken:
            self.posture.drain(FULL)
        return broken

    def tick(self) -> None:
        self.age += 1
        self.ticks_left = max(0, self.ticks_left - 1)
        self.posture.value = max(0.0, self.posture.value - rules.POSTURE_REGAIN)
        self.health.tick()
        self.posture.tick()


class Player(Fighter):
    def __init__(self, x: float) -> None:
        super().__init__(x)
        self.stamina = Gauge(FULL)
        self.swing_rest = 0
        self.deflect_rest = 0
        self.deflect_left = 0

    @property
    def deflecting(self) -> bool:
        return self.stance is Stance.GUARD and self.deflect_left > 0

    @property
    def swing_lands(self) -> bool:
        return self.stance is Stance.STRIKE and self.age == rules.SWING_LANDS_AT

    def tick(self) -> None:
        super().tick()
        self.swing_rest = max(0, self.swing_rest - 1)
        self.deflect_rest = max(0, self.deflect_rest - 1)
        self.deflect_left = max(0, self.deflect_left - 1)
        self.stamina.tick()
        if self.stance is not Stance.DODGE:
            self.stamina.add(rules.STAMINA_REGAIN)

    def obey(self, pressed: Set[Control], held: Set[Control]) -> None:
        """A dodge cuts a guard or a swing short, and a guard cuts a swing short."""
        wanted = pressed | held
        if self.ticks_left == 0:
            resting = Stance.GUARD if Control.GUARD in held else Stance.READY
            if self.stance is not resting:
                self.take(resting, 0)
        if self.stance is Stance.REELING:
            return
        if self.stance in (Stance.READY, Stance.DODGE):
            self.x += rules.PLAYER_SPEED * ((Control.RIGHT in wanted) - (Control.LEFT in wanted))
        if self.stance is Stance.DODGE:
            return
        if Control.DODGE in pressed and self.stamina.value >= rules.DODGE_STAMINA:
            self.stamina.drain(rules.DODGE_STAMINA)
            self.take(Stance.DODGE, rules.DODGE_TICKS)
        elif Control.GUARD in pressed:
            self._raise_guard()
        elif Control.ATTACK in wanted and not self.swing_rest and not self.deflecting:
            self.swing_rest = rules.SWING_TICKS
            self.take(Stance.STRIKE, rules.SWING_TICKS)

    def _raise_guard(self) -> None:
        # Every press starts the rest again, so mashing only blocks.
        if not self.deflect_rest:
            self.deflect_left = rules.DEFLECT_TICKS
        self.deflect_rest = rules.DEFLECT_REST_TICKS
        self.take(Stance.GUARD, rules.GUARD_TICKS)


class Foe(Fighter):
    def __init__(self, breed: Breed, x: float, random: Random) -> None:
        super().__init__(x)
        self.breed = breed
        self._random = random
        self._deck: list[Attack] = []
        self._plan_attack()

    @property
    def flaring(self) -> bool:
        return self.stance is Stance.WINDUP and self.ticks_left <= rules.FLARE_TICKS

    @property
    def blow_lands(self) -> bool:
        return self.stance is Stance.WINDUP and self.ticks_left == 0

    def wound(self, damage: float) -> None:
        super().wound(damage * self.breed.frailty)

    def pursue(self, player_x: float) -> None:
        """Closes in and attacks. From the flare on it is rooted, so short blows can be outrun."""
        if self.stance in (Stance.READY, Stance.WINDUP) and not self.flaring:
            self.x -= min(rules.FOE_SPEED, max(0.0, self.x - player_x - rules.FIGHTING_GAP))
        if self.ticks_left:
            return
        if self.stance is Stance.READY:
            self.take(Stance.WINDUP, self._random.randint(*self.attack.windup))
        elif self.stance in (Stance.STRIKE, Stance.REELING):
            self._plan_attack()

    def _plan_attack(self) -> None:
        if not self._deck:
            self._deck = self._random.sample(self.breed.deck, len(self.breed.deck))
        self.attack = self._deck.pop()
        self.take(Stance.READY, self._random.randint(*self.breed.pause))
