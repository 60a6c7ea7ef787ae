"""The base of everything that is read from a user's file."""

from pydantic import BaseModel, ConfigDict


class Table(BaseModel):
    """A TOML table: unchangeable, with no unknown keys and no NaN."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
