"""Lets blocking code read an asynchronous source."""

from collections.abc import AsyncIterable, Generator

from streamtext.stream.batch import Batch

POLL_S = 0.1
"""How soon a signal or a checkpoint gets its turn while nothing arrives."""


def blocking(batches: AsyncIterable[Batch]) -> Generator[Batch, None, None]:
    """Its event loop runs only while the next batch is awaited. An empty one means: none yet."""
    import asyncio  # slow to load, and files do not need it

    source = aiter(batches)

    async def following() -> Batch | None:
        return await anext(source, None)

    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        while True:
            task = loop.create_task(following())
            while not loop.run_until_complete(asyncio.wait([task], timeout=POLL_S))[0]:
                yield Batch()
            if (batch := task.result()) is None:
                return
            yield batch
