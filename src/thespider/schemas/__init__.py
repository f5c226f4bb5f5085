"""The vocabulary and message types that the server and its clients share. No I/O.

A reply that passes as a dict is a TypedDict. A message that both sides hold as an object is a dataclass: pydantic
validates one on the server and msgspec encodes it in the client, which cannot afford to import pydantic.
"""
