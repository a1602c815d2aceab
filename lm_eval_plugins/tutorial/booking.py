"""A booking, as a restaurant takes it from a guest's message. The rows beside it are from model-written templates."""

from typing import Literal

from pydantic import BaseModel, Field


class Booking(BaseModel):
    name: str = Field(description="The name that the table is booked under")
    guests: int
    day: Literal["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
    seating: Literal["inside", "terrace", "bar"] | None = Field(None, description="Only if the message says so")
