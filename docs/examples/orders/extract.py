"""A program that extracts orders with the library instructor, from a server of OpenAI's protocol."""

import os

import instructor
from openai import AsyncOpenAI
from orders import Order

server = AsyncOpenAI(base_url=os.environ.get("OPENAI_BASE_URL", "http://127.0.0.1:8080/v1"), api_key="none")
client = instructor.from_openai(server, mode=instructor.Mode.JSON)


async def extract(message: str) -> Order:
    return await client.chat.completions.create(
        model="local",
        messages=[{"role": "user", "content": message}],
        response_model=Order,
        max_tokens=256,
        temperature=0,
    )
