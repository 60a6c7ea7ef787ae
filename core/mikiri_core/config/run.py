"""Every setting of a run. The layers in `mikiri/presets` fit the defaults to a kind of game."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from mikiri_core import migrations
from mikiri_core.config.cluster import ClusterConfig
from mikiri_core.config.schema import Table

GYM, REAL_GAME = "gym:", "game:"
WHOLE_VIEW = (0.0, 0.0, 1.0, 1.0)
SMALLEST_VIEW = 0.1
MOST_PACE = 1024
# From this many samples a step, nearly all of a run's work is the learner's.
HIGH_PACE = 32

Share = Annotated[float, Field(ge=0, le=1)]
ReadAs = Literal["auto", "image", "picture", "numbers", "ignore"]
Width = Annotated[int, Field(ge=1, le=1024)]

# The sizes that each encoder is known by.
ENCODER_SIZES: dict[str, dict[str, Any]] = {
    "fast": {"channels": (16, 32, 32, 32), "hidden": 256},
    "small": {"channels": (16, 32, 32), "hidden": 256},
    "nature": {"channels": (32, 64, 64), "hidden": 512},
    "pooled": {"channels": (32, 64), "hidden": 256},
    "impala": {"channels": (16, 32, 32), "hidden": 256},
    "residual": {"channels": (16, 32, 128, 16), "hidden": 256},
}


class EnvConfig(Table):
    # The settings that shape what is stored, and so cannot change within a run.
    SHAPING: ClassVar = (
        *("id", "size", "colour", "stack", "options", "observation", "levels"),
        *("view", "threshold", "actions", "serve"),
    )
    ALE_ONLY: ClassVar = ("sticky", "view", "threshold", "actions", "serve")
    GYM_ONLY: ClassVar = ("options", "observation", "levels", "subprocesses")

    id: str = Field(description="An ALE ROM name, `gym:ID`, or `game:` and a profile's name.")
    count: int = Field(64, ge=1, le=4096, description="Games at once, shared out among actors.")
    size: int = Field(
        84, ge=36, le=256, multiple_of=4, description="Frames are resized to a square of this side."
    )
    colour: bool = Field(False, description="Keep colour rather than turn frames grey.")
    stack: int = Field(4, ge=1, le=16, description="Observations that the agent sees at once.")
    sticky: float = Field(
        0.0, ge=0, lt=1, description="The chance that ALE repeats the last action for a frame."
    )
    view: tuple[Share, Share, Share, Share] = Field(
        WHOLE_VIEW, description="The part of ALE's screen that is seen: left, top, right, bottom."
    )
    threshold: int = Field(
        0,
        ge=0,
        le=255,
        description="ALE's pixels from this level turn white, the rest black; 0 is off.",
    )
    actions: tuple[str, ...] = Field(
        (), description="The ALE actions to pick from; none means all."
    )
    serve: bool = Field(False, description="ALE's FIRE is pressed for the agent after a lost life.")
    max_steps: int = Field(27_000, ge=1, le=10**8, description="A game times out at this length.")
    options: dict[str, Any] = Field({}, description="Keyword arguments for `gymnasium.make`.")
    observation: ReadAs | dict[str, ReadAs] = Field(
        "auto", description="How a Gymnasium observation is read, as a whole or part by part."
    )
    levels: int = Field(
        7, ge=2, le=256, description="Evenly spaced values for each number of a continuous action."
    )
    subprocesses: bool = Field(
        False, description="Each Gymnasium environment gets a process. It pays if a step waits."
    )

    @field_validator("id")
    @classmethod
    def _a_rom_has_no_case(cls, name: str) -> str:
        return name if ":" in name else name.lower()

    @property
    def is_real_game(self) -> bool:
        return self.id.startswith(REAL_GAME)

    @property
    def is_ale(self) -> bool:
        return not self.id.startswith((GYM, REAL_GAME))

    @property
    def frame_shape(self) -> tuple[int, int, int]:
        return self.size, self.size, 3 if self.colour else 1

    @model_validator(mode="after")
    def _settings_fit_the_game(self) -> Self:
        left, top, right, bottom = self.view
        if min(right - left, bottom - top) < SMALLEST_VIEW:
            raise ValueError(f"the view must be at least {SMALLEST_VIEW} of the screen each way.")
        is_gym = self.id.startswith(GYM)
        for name, field in EnvConfig.model_fields.items():
            if getattr(self, name) == field.default:
                continue
            if name in self.ALE_ONLY and not self.is_ale:
                raise ValueError(f"{name} is a setting of ALE games, not of {self.id}.")
            if name in self.GYM_ONLY and not is_gym:
                rom = self.id.title().replace("_", "")
                way = f" For a mode or a difficulty, train gym:ALE/{rom}-v5." * (name == "options")
                way *= not self.is_real_game
                raise ValueError(
                    f"{name} is a setting of Gymnasium's games, not of {self.id}.{way}"
                )
        return self


class NetworkConfig(Table):
    encoder: Literal["fast", "small", "nature", "pooled", "impala", "residual"] = Field(
        "fast", description="What reads the frames. It sets the defaults of the next two."
    )
    channels: tuple[Width, ...] = Field((16, 32, 32, 32), description="The convolutions' widths.")
    hidden: int = Field(256, ge=1, le=8192, description="Width of the dense layers.")
    frame_differences: float = Field(
        6.0,
        ge=0,
        description="Older frames are seen as differences times this gain; 0 shows them whole.",
    )
    layer_norm: bool = Field(True, description="LayerNorm before and after the dense layer.")
    dueling: bool = Field(True, description="Learn a state's value apart from its actions'.")
    separate_critic: bool = Field(False, description="That value has a network of its own.")
    vector: bool = Field(True, description="See the vector (readings, held keys) beside frames.")
    standardise: bool = Field(
        False, description="A number that barely varies in the first round is centred and spread."
    )
    memory: bool = Field(False, description="A GRU carries a state from each step to the next.")
    predicts: bool = Field(False, description="It also learns to predict its own next features.")
    temperature: float = Field(
        0, ge=0, description="In training, DQN also tries choices within about this of the best."
    )
    inertia: bool = Field(False, description="At that temperature, DQN leans to its last choice.")

    @property
    def state_size(self) -> int:
        return -(-self.hidden // 2) * self.memory

    @model_validator(mode="before")
    @classmethod
    def _the_encoders_sizes(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        return ENCODER_SIZES.get(str(values.get("encoder")), {}) | values

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if len(self.channels) != (count := len(ENCODER_SIZES[self.encoder]["channels"])):
            raise ValueError(f"the {self.encoder} encoder takes {count} channels.")
        if self.separate_critic and not self.dueling:
            raise ValueError("separate_critic needs dueling, which gives the value.")
        if self.inertia and not self.temperature:
            raise ValueError("inertia needs a temperature above 0.")
        return self


class LearnerConfig(Table):
    algo: str = Field("dqn", description="`dqn` is Q-learning, and `ac` is actor-critic.")
    samples_per_step: Annotated[float, Field(gt=0, le=MOST_PACE)] | Literal["auto"] = Field(
        1.75,
        description="How often an env step is trained on, at least. `auto` times the learner.",
    )
    spare_samples_per_step: float = Field(
        4,
        ge=0,
        le=MOST_PACE,
        description="A learner with time to spare raises its pace up to this.",
    )
    warmup_steps: int = Field(4096, ge=1, description="Steps in replay before training starts.")
    round_chunks: int = Field(64, ge=1, le=4096, description="Chunks sampled for one round.")
    fresh_share: Share = Field(0, description="The most of those that are taken for being new.")
    batch_size: int = Field(512, ge=1, le=65_536, description="Steps in one gradient update.")
    publish_updates: int = Field(8, ge=1, description="Updates between broadcasts of weights.")
    optimiser: Literal["muon", "adam", "rmsprop"] = Field(
        "muon", description="Muon takes the inner layers' weights, and leaves the rest to Adam."
    )
    learning_rate: float = Field(1.5e-3, gt=0, description="The learning rate, before it falls.")
    weight_decay: float = Field(
        0, ge=0, le=10, description="Muon's weights shrink by this times the rate in each update."
    )
    head_rate: float = Field(
        1, gt=0, description="The last layers learn at this share of the rate."
    )
    critic_rate: float = Field(
        1, gt=0, description="A separate critic learns at this many times the rate."
    )
    average_updates: float = Field(
        10, ge=1, description="Targets and play use weights averaged over about this many updates."
    )
    decay_share: float = Field(
        0.5, ge=0, le=1, description="The last share of the budget, in which the rate falls."
    )
    max_grad_norm: float = Field(10.0, gt=0, description="Gradients are clipped to this norm.")
    gamma: float = Field(0.99, ge=0, le=1, description="The discount, γ.")
    trace_decay: float = Field(0.8, ge=0, le=1, description="λ of the λ-returns; 0 is one step.")
    shift: int = Field(
        0, ge=0, le=16, description="Each sampled chunk's frames move by up to this many pixels."
    )
    clip_rewards: bool = Field(
        True, description="Clip rewards to ±1. Otherwise values are learned on a square-root scale."
    )
    reward_scale: Annotated[float, Field(gt=0)] | Literal["auto"] = Field(
        1.0, description="Rewards are multiplied by it. `auto` brings tiny or huge ones to about 1."
    )
    life_ends_return: bool = Field(True, description="A lost life ends the return, not the game.")
    life_penalty: float = Field(
        0, ge=0, le=1e6, description="What a lost life costs, after any clipping."
    )
    imitation_passes: int = Field(
        30, ge=0, description="Passes over `--demos` before the agent first plays."
    )
    imitation_weight: float = Field(1, ge=0, description="The weight of copying their actions.")
    reward_weights: dict[str, float] = Field(
        {}, description="The weight of each reward term, by name; 1 where none is given."
    )

    @property
    def first_pace(self) -> float:
        return HIGH_PACE if self.samples_per_step == "auto" else self.samples_per_step


class ExploreConfig(Table):
    random_steps: int = Field(0, ge=0, description="Env steps of wholly random play, at first.")
    start: Share = Field(1, description="Then ε, the chance of a random action, starts here.")
    steps: int = Field(20_000, ge=1, description="Env steps in which it falls to `final`.")
    final: float = Field(0.01, ge=0, le=1, description="ε after that.")
    evaluation: float = Field(0.001, ge=0, le=1, description="ε in `eval` and `play`.")


class ReplayConfig(Table):
    steps: int = Field(50_000, ge=1, description="The most steps kept; the oldest go first.")
    megabytes: float = Field(1000, gt=0, description="The most compressed data kept.")
    priority: Share = Field(
        0, description="α: a chunk is drawn in proportion to its error to this power; 0 is uniform."
    )
    priority_correction: Share = Field(0.5, description="β: how far loss weights undo that bias.")


class BudgetConfig(Table):
    minutes: float | None = Field(None, gt=0, description="Time, summed over resumes.")
    steps: int | None = Field(None, ge=1, description="Env steps, summed over resumes.")

    def spent(self, env_steps: int, wall_s: float) -> float:
        """The share that is used, by the limit that is nearer. It is 0 with no limit."""
        by_time = wall_s / (60 * self.minutes) if self.minutes else 0.0
        return max(by_time, env_steps / self.steps if self.steps else 0.0)


class Config(Table, extra="allow"):
    """Beside these, each algorithm has a table of its own, which the learner's package checks."""

    format: Literal[2] = Field(2, description="The version of this file's format.")
    seed: int = Field(1, ge=0, lt=2**63, description="With `--serial`, all chance follows from it.")
    env: EnvConfig
    network: NetworkConfig = NetworkConfig()
    learner: LearnerConfig = LearnerConfig()
    explore: ExploreConfig = ExploreConfig()
    replay: ReplayConfig = ReplayConfig()
    budget: BudgetConfig = BudgetConfig()
    cluster: ClusterConfig = ClusterConfig()

    _upgraded = model_validator(mode="before")(migrations.settings)

    @property
    def unread_chunks(self) -> int:
        """How far the emulators, all together, may run ahead of the learner."""
        # At a high pace, a round's worth of new chunks would be played with very old weights.
        is_tight = self.learner.first_pace >= HIGH_PACE and not self.env.is_real_game
        return max(2 * self.env.count, 0 if is_tight else self.learner.round_chunks)

    @model_validator(mode="after")
    def _every_actor_has_a_game(self) -> Self:
        if self.cluster.actors != "auto" and self.cluster.actors > self.env.count:
            raise ValueError(
                f"{self.cluster.actors} actors cannot share {self.env.count} games."
                " Raise env.count, or use fewer actors."
            )
        return self
