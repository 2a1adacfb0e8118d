"""The server's requests and answers, from which its OpenAPI document is made."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from tf_summ.config import Config

MAX_TEXTS = 256

Limit = Annotated[int, Field(ge=0, le=1_000_000)]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    texts: list[str] = Field(max_length=MAX_TEXTS, description="Articles, as they are.")
    max_words: Limit | None = Field(None, description="In whole sentences; 0 for none.")
    max_sentences: Limit | None = None
    min_words: int | None = Field(
        None,
        ge=0,
        le=Config.settings()["min_words"].high,
        description="If it extracts.",
    )


class Span(BaseModel):
    """Offsets count Unicode code points."""

    text: str
    start: int
    end: int


class Copy(Span):
    article_start: int
    article_end: int


class Flag(Span):
    kind: str


class Row(BaseModel):
    file: None
    row: int = Field(description="The text's place in the request, from 1.")
    summary: str
    tokens: list[str]
    copied: list[Copy]
    flags: list[Flag]
    cut_at: int | None
    foreign: bool
    article: str = Field("", description="What offsets refer to, if not the input.")


class Answer(BaseModel):
    summaries: list[Row]


class Health(BaseModel):
    status: str
    model: str
    extracts: bool


class Error(BaseModel):
    detail: str
