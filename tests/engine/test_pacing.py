import asyncio

import pytest

from streamtext.engine import pacing
from streamtext.engine.pacing import Pacer
from streamtext.engine.tasks import uninterrupted


async def test_work_is_finished_when_a_task_or_a_callback_cancels_everything():
    me, release, finished = asyncio.current_task(), asyncio.Event(), []

    def cancel_all():
        for task in asyncio.all_tasks() - {me}:
            task.cancel()

    async def work():
        finished.append(await release.wait())

    caller = asyncio.create_task(uninterrupted(work()))
    await asyncio.sleep(0)
    cancel_all()
    asyncio.get_running_loop().call_soon(cancel_all)
    await asyncio.sleep(0)
    release.set()
    await asyncio.wait([caller])
    assert (finished, caller.cancelled()) == ([True], True)


async def test_the_callers_timeout_waits_for_the_work():
    finished = []

    async def work():
        finished.append(await asyncio.sleep(0.01, True))

    with pytest.raises(TimeoutError):
        async with asyncio.timeout(0):
            await uninterrupted(work())
    assert finished == [True]


async def test_the_works_own_timeouts_and_task_groups_fire():
    async def fail():
        raise KeyError

    async def work():
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(0.001):
                await asyncio.Event().wait()
        with pytest.raises(ExceptionGroup):
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(fail())
                await asyncio.Event().wait()
        return "done"

    assert await uninterrupted(work()) == "done"


@pytest.mark.parametrize(("background", "expected"), [(False, 1), (True, 33)])
async def test_background_work_gives_way_for_longer_but_not_for_ever(
    monkeypatch, background, expected
):
    monkeypatch.setattr("streamtext.engine.pacing.perf_counter", lambda: turns * 1e-5)
    turns = 0

    async def busy():
        nonlocal turns
        while True:
            turns += 1
            await asyncio.sleep(0)

    pacer = Pacer(background)
    pacer.force_yield()
    await pacer.maybe_yield()  # shows it how long an idle turn takes
    task = asyncio.create_task(busy())
    pacer.force_yield()
    await pacer.maybe_yield()
    task.cancel()
    assert turns == expected


@pytest.mark.parametrize(("fair", "slices"), [(False, 1), (True, 5)])
async def test_fair_work_goes_on_for_as_long_as_it_has_waited(monkeypatch, fair, slices):
    now = [0.0]
    monkeypatch.setattr(pacing, "perf_counter", lambda: now[0])
    pacer = Pacer(background=True)
    pacer.fair = fair
    pacer.force_yield()
    asyncio.get_running_loop().call_soon(now.__setitem__, 0, 4 * pacing.SLICE_S)
    await pacer.maybe_yield()
    for _ in range(slices):
        assert not pacer.due
        pacer.spent(now[0] - pacing.SLICE_S)
    assert pacer.due
