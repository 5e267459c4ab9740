"""A full disk is waited out, as the brokers' troubles are."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from streamtext.errors import SnapshotError
from streamtext.kafka import client
from streamtext.remembered.database import StoreError


@asynccontextmanager
async def waiting_out_the_disk() -> AsyncIterator[None]:
    try:
        yield
    except (StoreError, SnapshotError) as error:  # the latter is the dead letters'
        raise client.Unavailable(str(error)) from error
