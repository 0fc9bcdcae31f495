"""The `[build]` table of duckgrove.toml."""

from pydantic import BaseModel, ByteSize, ConfigDict, Field, field_validator

# Python and the learning libraries need most of this before any data is read.
_LEAST_MEMORY = 500_000_000


class BuildSettings(BaseModel):
    """Settings that belong to no application. `init` writes each description as a comment."""

    model_config = ConfigDict(extra="forbid")

    threads: int | None = Field(
        default=None, ge=1, le=1024, description="How many cores to use. By default, all."
    )
    memory_limit: ByteSize | None = Field(
        default=None, description='The most memory that a build may hold, such as "8GB".'
    )
    scheduler: str | None = Field(
        default=None, description='A Dask scheduler to share work with, such as "tcp://host:8786".'
    )
    history: int = Field(
        default=30,
        ge=0,
        description="How many versions of each model, score and forecast to keep; 0 for none.",
    )
    history_of: list[str] = Field(
        default=[], description='Further steps to keep a history of, such as "results.my_scores".'
    )

    @field_validator("memory_limit")
    @classmethod
    def _is_enough(cls, limit: ByteSize) -> ByteSize:
        if limit < _LEAST_MEMORY:
            raise ValueError('Write a size of at least "500MB"')
        return limit
