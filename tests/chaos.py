"""Kills and freezes replicas and, of three brokers, a leader or the coordinator. Then
it checks that nothing was lost.

The seed fixes the data and the faults; just where each lands still depends on the machine.
"""

import argparse
import asyncio
import itertools
import json
import logging
import random
import signal
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import confluent_kafka
from brokers import IMPATIENT, ThreeBrokers, until
from serving import Rig, counts, examples, learned, requests, terminate

from streamtext import load

ROUND = 100  # examples, and requests, that are published ten times a second


class Replica:
    def __init__(self, rig, number):
        self.rig = rig
        self.path = rig.path.with_name(f"replica-{number}.json")
        self.draft = self.path.with_name(f"{self.path.name}.tmp")
        self.held = ExitStack()
        self.start()

    def start(self):
        self.held.close()
        options = ("--snapshot-every", 0.5, "--status-every", 0.5)
        self.process = self.held.enter_context(self.rig.process(*options, path=self.path))

    def has_logged(self, text):
        assert self.process.poll() is None, f"a replica ended by itself:\n{self.process.log()}"
        return text in self.process.log()

    def last_draft(self):
        with suppress(FileNotFoundError):
            return self.draft.stat().st_mtime_ns

    async def suffer(self, chance, tally):
        """One fault: at any moment of a start, at any moment after it, or inside a snapshot."""
        moment = chance.choices(["start", "running", "snapshot"], [1, 3, 3])[0]
        kill, pause_s = chance.random() < 0.6, chance.choice([0.1, 0.5, 1, 2, 8])
        stale = self.last_draft()
        if moment != "start":
            await until(lambda: self.has_logged("ready, with"), 300)
            stale = self.last_draft()
        await asyncio.sleep(chance.uniform(0, 2))
        deadline = time.monotonic() + 5
        while moment == "snapshot" and time.monotonic() < deadline:
            if self.last_draft() not in (None, stale):
                break
            await asyncio.sleep(0.001)
        self.has_logged("")
        self.process.send_signal(signal.SIGKILL if kill else signal.SIGSTOP)
        await asyncio.sleep(0.05)
        tally["kills" if kill else "freezes"] += 1
        tally["inside a snapshot"] += self.last_draft() not in (None, stale)
        if kill:
            self.start()
        else:
            await asyncio.sleep(pause_s)
            self.process.send_signal(signal.SIGCONT)


async def publish(rig, seed, rows, stopping):
    """Returns how many rounds there were. Each has one bad record."""
    failures = []
    settings = {
        "bootstrap.servers": rig.broker.address,
        "enable.idempotence": True,
        "sticky.partitioning.linger.ms": 0,
        **IMPATIENT,
        "on_delivery": lambda error, _: error and failures.append(error),
    }
    producer = confluent_kafka.Producer(settings)
    for turn in itertools.count():
        if stopping.is_set():
            assert not await asyncio.to_thread(producer.flush, 120) and not failures, failures[:1]
            return turn
        fresh = examples(ROUND, seed=seed * 1_000_000 + turn)
        rows += fresh
        messages = [(rig.train, row) for row in [*fresh, {"text": "no label", "turn": turn}]]
        messages += [(rig.requests, row) for row in requests(ROUND, turn * ROUND)]
        for topic, row in messages:
            producer.produce(topic, json.dumps(row).encode())
        producer.poll(0)
        await asyncio.sleep(0.1)


BROKER_FAULTS = [
    ("leader", True),
    ("coordinator", False),
    ("leader", False),
    ("coordinator", True),
]


async def fail_broker(rig, number, tally):
    """For longer than the cluster takes to replace it."""
    role, kill = BROKER_FAULTS[number % len(BROKER_FAULTS)]
    topic = [rig.requests, rig.train, rig.replies][number % 3]
    node = await (rig.broker.leader(topic) if role == "leader" else rig.broker.coordinator())
    async with rig.broker.without(node, kill):
        await asyncio.sleep(15)
    tally[f"{role}s {'killed' if kill else 'frozen'}"] += 1


async def disturb(rig, replicas, seed, faults, broker_faults, tally):
    async def health(number, replica):
        chance = random.Random(f"{seed}/{number}")
        for _ in range(number, faults, len(replicas)):
            await replica.suffer(chance, tally)

    async def trouble_broker():
        await rig.broker.read(rig.replies, 1, 300)  # so that the group and the reply topic exist
        for n in range(broker_faults):
            due = (n + 1) * faults // (broker_faults + 1)
            await until(lambda due=due: tally["kills"] + tally["freezes"] >= due, None)
            await fail_broker(rig, n, tally)

    async with asyncio.TaskGroup() as group:
        group.create_task(trouble_broker())
        for number, replica in enumerate(replicas):
            group.create_task(health(number, replica))


async def campaign(broker, folder, seed, faults, broker_faults, replicas=3):
    """Returns the figures, or raises AssertionError."""
    rig = await Rig.on(broker, folder, partitions=4)
    rows, tally, stopping = [], Counter(), asyncio.Event()
    publishing = asyncio.create_task(publish(rig, seed, rows, stopping))
    with ExitStack() as stack:
        stack.callback(publishing.cancel)
        replicas = [Replica(rig, number) for number in range(replicas)]
        for replica in replicas:
            stack.enter_context(replica.held)
        await disturb(rig, replicas, seed, faults, broker_faults, tally)
        stopping.set()
        rounds = await publishing
        asked = set(range(rounds * ROUND))
        for replica in replicas:
            await until(lambda r=replica: r.has_logged(f"learned {len(rows):,} (0/s, lag 0)"), 120)
        deadline = time.monotonic() + 120
        while unanswered := asked - {reply["id"] for reply in await rig.answers(0)}:
            assert time.monotonic() < deadline, f"{len(unanswered)} requests have no reply"
            await asyncio.sleep(0.5)
        for replica in replicas:
            await terminate(replica.process)
    undisturbed = counts(learned(rows))
    for replica in replicas:
        assert counts(load(replica.path)) == undisturbed, f"{replica.path.name} has other counts"
        kept = Path(f"{replica.path}.dead-letters.jsonl").read_text()
        lost = [turn for turn in range(rounds) if f'\\"turn\\": {turn}}}' not in kept]
        assert not lost, f"{replica.path.name} lost {len(lost)} dead letters"
    duplicates = len(await rig.answers(0)) - len(asked)
    return {**tally, "examples": len(rows), "requests": len(asked), "duplicate replies": duplicates}


def main():
    parser = argparse.ArgumentParser(prog="scripts/chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", type=int, default=300, help="kills and freezes, in all")
    parser.add_argument("--broker-faults", type=int, default=12, help="further ones, of brokers")
    parser.add_argument("--minutes", type=float, default=40, help="fail after so long")
    given = parser.parse_args()
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory() as folder, ThreeBrokers(Path(folder) / "kafka") as broker:
        work = campaign(broker, Path(folder), given.seed, given.faults, given.broker_faults)
        figures = asyncio.run(asyncio.wait_for(work, given.minutes * 60))
    for name, figure in figures.items():
        print(f"{name}: {figure:,}")
    print("Every replica has the counts of an undisturbed run, and every request has a reply.")


if __name__ == "__main__":
    main()
