"""An order, as a shop would take it from a customer's message. The rows and the log beside it are model-written."""

import datetime
from typing import Literal

from pydantic import BaseModel, Field


class Item(BaseModel):
    product: str = Field(description="In the singular")
    quantity: int
    price: float | None = Field(None, description="For one, if the message gives it")


class Order(BaseModel):
    customer: str = Field(description="The person or the firm that orders")
    items: list[Item]
    deliver_by: datetime.date | None = None
    shipping: Literal["standard", "express", "pickup"] | None = None
