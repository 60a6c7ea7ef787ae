from random import Random

import pytest

from mikiri_actors.arena import rules
from mikiri_actors.arena.fight import Fight, Outcome, Result
from mikiri_actors.arena.fighters import Stance
from mikiri_actors.arena.rules import SLASH, SWEEP, THRUST, Breed, Control

GUARD, DODGE, ATTACK = Control.GUARD, Control.DODGE, Control.ATTACK


def facing(attack, lives=1):
    return Fight([Breed("ronin", (attack,), pause=(60, 60))] * lives, Random(0))


def idle(fight, ticks):
    for _ in range(ticks):
        fight.tick(set(), set())


def meet_blow(fight, taps=None, held=frozenset()):
    """Plays up to the next blow. `taps` maps ticks before it lands to what is tapped then."""
    before = fight.last_blow
    while fight.last_blow is before:
        winding_up = fight.foe.stance is Stance.WINDUP
        tap = (taps or {}).get(fight.foe.ticks_left - 1) if winding_up else None
        fight.tick({tap} - {None}, held)
    return fight.last_blow.outcome


@pytest.mark.parametrize(
    ("ticks_early", "outcome"),
    [
        (0, Outcome.DEFLECTED),
        (14, Outcome.DEFLECTED),
        (15, Outcome.BLOCKED),
        (23, Outcome.BLOCKED),
        (24, Outcome.HIT),
    ],
)
def test_a_tap_of_guard_deflects_for_a_quarter_second_and_then_blocks(ticks_early, outcome):
    assert meet_blow(facing(SLASH), {ticks_early: GUARD}) is outcome


def test_mashing_or_holding_guard_only_blocks():
    assert meet_blow(facing(SLASH), dict.fromkeys(range(0, 40, 6), GUARD)) is Outcome.BLOCKED
    assert meet_blow(facing(SLASH), held={GUARD}) is Outcome.BLOCKED


@pytest.mark.parametrize("second", [GUARD, ATTACK])
def test_a_second_tap_does_not_spoil_a_deflect(second):
    assert meet_blow(facing(SLASH), {12: GUARD, 6: second}) is Outcome.DEFLECTED


def test_a_sweep_goes_through_a_guard_and_under_a_dodge():
    assert meet_blow(facing(SWEEP), {6: GUARD}) is Outcome.HIT
    assert meet_blow(facing(SWEEP), {6: DODGE}) is Outcome.DODGED


def test_a_dodge_needs_stamina():
    fight = facing(SWEEP)
    idle(fight, 60)
    fight.player.stamina.value = 0
    assert meet_blow(fight, {6: DODGE}) is Outcome.HIT
    assert meet_blow(fight, {6: DODGE}) is Outcome.DODGED
    assert fight.bars["player_stamina"] < 0.65


def test_walking_away_escapes_a_slash_but_not_a_thrust():
    retreat = dict.fromkeys(range(rules.FLARE_TICKS), Control.LEFT)
    assert meet_blow(facing(SLASH), retreat) is Outcome.MISSED
    assert meet_blow(facing(THRUST), retreat) is Outcome.HIT


@pytest.mark.parametrize(
    ("taps", "player_hp", "boss_hp"),
    [({}, 0.83, 1), ({20: GUARD}, 0.95, 1), ({6: GUARD}, 1, 0.9), ({6: DODGE}, 1, 0.96)],
)
def test_a_blow_is_paid_for_in_health_at_once(taps, player_hp, boss_hp):
    fight = facing(SLASH)
    meet_blow(fight, taps)
    assert (fight.bars["player_hp"], fight.bars["boss_hp"]) == (player_hp, boss_hp)


def test_a_swing_does_real_harm_only_while_the_foe_reels():
    def harm_of_a_swing(fight):
        before = fight.foe.health.value
        fight.tick({ATTACK}, set())
        idle(fight, rules.SWING_LANDS_AT)
        return before - fight.foe.health.value

    fight = facing(SLASH)
    idle(fight, 40)
    assert harm_of_a_swing(fight) == 1
    meet_blow(fight, {6: GUARD})
    assert harm_of_a_swing(fight) == 8


def test_blocking_blow_after_blow_breaks_the_guard():
    fight = facing(SLASH)
    stances = []
    for _ in range(4):
        meet_blow(fight, held={GUARD})
        stances.append(fight.player.stance)
    assert stances == [Stance.GUARD] * 3 + [Stance.REELING]


def test_breaking_the_foes_posture_opens_it_for_longer():
    fight = facing(SLASH)
    fight.foe.posture.value = 90
    meet_blow(fight, {6: GUARD})
    idle(fight, rules.OPEN_TICKS + 10)
    assert fight.foe.stance is Stance.REELING


def test_nobody_lives_on_with_a_bar_too_short_to_see():
    fight = facing(SLASH)
    fight.player.health.value = SLASH.damage + 2
    meet_blow(fight)
    assert (fight.bars["player_hp"], fight.result) == (0, Result.DEATH)


def test_a_deathblow_leaves_the_bar_empty_for_a_while_and_only_the_last_one_wins():
    fight = facing(SLASH, lives=2)
    fight.foe.health.value = 1
    meet_blow(fight, {6: GUARD})
    idle(fight, 30)
    assert (fight.bars["boss_hp"], fight.result) == (0, None)
    idle(fight, 30)
    assert fight.bars["boss_hp"] == 1
    fight.foe.health.value = 1
    meet_blow(fight, {6: GUARD})
    assert fight.result is Result.VICTORY
