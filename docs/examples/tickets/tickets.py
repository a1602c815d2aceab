"""A support ticket, as a shop would sort it. The rows beside it are model-written."""

from typing import Literal

from pydantic import BaseModel, Field


class Ticket(BaseModel):
    """A customer's message to a shop for home electronics, sorted for its support team."""

    category: Literal["billing", "delivery", "technical", "account", "fraud", "legal"] = Field(
        json_schema_extra={"x-cocogen": {"weight": 3}}
    )
    refund: bool = Field(
        False, description="Whether they ask for money back.", json_schema_extra={"x-cocogen": {"weight": 2}}
    )
    products: list[str] = Field([], json_schema_extra={"x-cocogen": {"weight": 1, "fuzzy": True}})
    summary: str = Field(
        description="One short sentence.", json_schema_extra={"x-cocogen": {"same": "meaning.py:same_meaning"}}
    )
