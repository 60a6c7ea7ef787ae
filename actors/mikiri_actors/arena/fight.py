"""One fight: the player against a line of foes, or against one foe's several lives."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from random import Random

from mikiri_actors.arena import rules
from mikiri_actors.arena.fighters import FULL, Foe, Gauge, Player, Stance
from mikiri_actors.arena.rules import Attack, Breed, Control


class Result(StrEnum):
    VICTORY = auto()
    DEATH = auto()


class Outcome(Enum):
    """How the player fared against a blow."""

    HIT = auto()
    BLOCKED = auto()
    DEFLECTED = auto()
    DODGED = auto()
    MISSED = auto()


@dataclass(frozen=True)
class Blow:
    attack: Attack
    outcome: Outcome
    tick: int


@dataclass(frozen=True)
class Cut:
    """A swing of the player's that reached the foe."""

    guarded: bool
    tick: int


class Fight:
    def __init__(self, breeds: Sequence[Breed], random: Random) -> None:
        self._random = random
        self.player = Player(-rules.STARTING_GAP / 2)
        self.foe = Foe(breeds[0], rules.STARTING_GAP / 2, random)
        self.waiting = list(breeds[1:])
        self.ticks = 0
        self.last_blow: Blow | None = None
        self.last_cut: Cut | None = None

    @property
    def gap(self) -> float:
        return self.foe.x - self.player.x

    @property
    def lives(self) -> int:
        return len(self.waiting) + (self.foe.stance is not Stance.FALLEN)

    @property
    def result(self) -> Result | None:
        if self.player.stance is Stance.FALLEN:
            return Result.DEATH
        return None if self.lives else Result.VICTORY

    @property
    def gauges(self) -> dict[str, Gauge]:
        return {
            "player_hp": self.player.health,
            "player_stamina": self.player.stamina,
            "player_posture": self.player.posture,
            "boss_hp": self.foe.health,
            "boss_posture": self.foe.posture,
        }

    @property
    def bars(self) -> dict[str, float]:
        """What a perfect HUD reader would say."""
        return {name: gauge.value / FULL for name, gauge in self.gauges.items()}

    def tick(self, pressed: Set[Control], held: Set[Control]) -> None:
        player, foe = self.player, self.foe
        self.ticks += 1
        player.tick()
        foe.tick()
        if self.result:
            return
        player.obey(pressed, held)
        foe.pursue(player.x)
        if foe.stance is Stance.FALLEN:
            if foe.ticks_left == 0:
                self.foe = Foe(self.waiting.pop(0), foe.x, self._random)
        elif foe.blow_lands:
            self._land_blow()
        elif player.swing_lands and self.gap <= rules.SWING_REACH:
            self._land_swing()
        self._keep_on_stage()

    def _land_swing(self) -> None:
        guarded = self.foe.stance is not Stance.REELING
        self.last_cut = Cut(guarded, self.ticks)
        if guarded:
            self.foe.wound(rules.GUARDED_SWING_DAMAGE)
            return
        self.player.x += rules.KNOCKBACK
        self.foe.x += rules.KNOCKBACK
        self._punish_foe(rules.SWING_DAMAGE, rules.SWING_POSTURE)

    def _land_blow(self) -> None:
        player, foe, attack = self.player, self.foe, self.foe.attack
        outcome = self._outcome_of(attack)
        self.last_blow = Blow(attack, outcome, self.ticks)
        match outcome:
            case Outcome.HIT:
                foe.take(Stance.STRIKE, rules.HURT_TICKS)
                player.take(Stance.REELING, rules.HURT_TICKS)
                player.x -= rules.KNOCKBACK
                player.wound(attack.damage)
            case Outcome.BLOCKED:
                foe.take(Stance.REELING, rules.BLOCKED_OPEN_TICKS)
                if player.strain(rules.BLOCK_POSTURE):
                    player.take(Stance.REELING, rules.GUARD_BROKEN_TICKS)
                player.wound(attack.damage * rules.BLOCKED_SHARE)
            case Outcome.DEFLECTED:
                foe.take(Stance.REELING, rules.OPEN_TICKS)
                player.take(Stance.READY, 0)
                self._punish_foe(rules.DEFLECT_DAMAGE, rules.DEFLECT_POSTURE)
            case Outcome.DODGED:
                foe.take(Stance.REELING, rules.OPEN_TICKS)
                # The kick means that even a player who only dodges brings the fight to an end.
                self._punish_foe(rules.DODGE_DAMAGE, 0)
            case Outcome.MISSED:
                foe.take(Stance.REELING, rules.BLOCKED_OPEN_TICKS)

    def _outcome_of(self, attack: Attack) -> Outcome:
        if self.gap > attack.reach:
            return Outcome.MISSED
        if self.player.stance is Stance.DODGE:
            return Outcome.DODGED
        if self.player.stance is Stance.GUARD and attack.guardable:
            return Outcome.DEFLECTED if self.player.deflecting else Outcome.BLOCKED
        return Outcome.HIT

    def _punish_foe(self, damage: float, posture: float) -> None:
        if self.foe.strain(posture):
            self.foe.take(Stance.REELING, rules.POSTURE_BROKEN_TICKS)
        self.foe.wound(damage)

    def _keep_on_stage(self) -> None:
        self.foe.x = min(self.foe.x, rules.STAGE_EDGE)
        self.player.x = min(self.player.x, self.foe.x - rules.CLOSEST_GAP)
        # The leash keeps both fighters in the middle of the screen.
        self.player.x = max(self.player.x, self.foe.x - rules.STARTING_GAP, -rules.STAGE_EDGE)
