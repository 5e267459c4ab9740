"""Labels come only by id, late, twice, changed or taken back, while replicas are killed and wiped.

The seed fixes the data and the faults; just where each lands still depends on the machine.
"""

import argparse
import asyncio
import itertools
import json
import logging
import random
import shutil
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path

from brokers import Broker, until
from chaos import Replica
from serving import Rig, counts, examples, learned, terminate

from streamtext import load

ROUND = 20  # posts, which are published ten times a second
LABELS = ("positive", "negative", "neutral")


class RememberingReplica(Replica):
    """In a folder of its own, which can be wiped."""

    def __init__(self, rig, number):
        self.rig = rig
        self.path = rig.path.with_name(f"replica-{number}") / "model.json"
        self.draft = self.path.with_name("model.json.tmp")
        self.held = ExitStack()
        self.start()

    def start(self):
        self.held.close()
        options = ("--snapshot-every", 0.5, "--remember", "1h", "--label-topic", self.rig.labels)
        self.process = self.held.enter_context(self.rig.process(*options, path=self.path))

    def wipe(self):
        self.held.close()
        shutil.rmtree(self.path.parent)
        self.start()

    def has(self, wanted):
        self.has_logged("")
        with suppress(FileNotFoundError):
            return self.path.exists() and counts(load(self.path)) == wanted


async def publish(rig, seed, final, stopping, tally):
    """Fills `final` with each id's text and last label. At the end, all that are left come."""
    chance, due, texts = random.Random(seed), defaultdict(list), {}

    def plan(key, turn):
        label = chance.choice(LABELS)
        turn += chance.choice([-3, 1, 10, 50, 300])  # some overtake their posts
        due[turn].append(("labels", {"id": key, "label": label}))
        for _ in range(chance.choice([0, 0, 1, 3])):
            turn += chance.choice([0, 1, 20, 100])
            kind = chance.choice(["repeats", "changes", "forgets"])
            label = chance.choice(LABELS) if kind == "changes" else label
            change = {"action": "forget"} if kind == "forgets" else {"label": label}
            due[turn].append((kind, {"id": key} | change))

    async def send_labels(producer, labels):
        sent = []
        for kind, message in labels:
            tally[kind] += 1
            final[message["id"]] = {"text": texts[message["id"]], "label": message.get("label")}
            value, key = json.dumps(message).encode(), message["id"].encode()
            sent.append(await producer.send(rig.labels, value, key))
        await asyncio.gather(*sent)

    async with rig.broker.producer() as producer:
        posts = defaultdict(list)
        for turn in itertools.count():
            for n, row in enumerate(
                [] if stopping.is_set() else examples(ROUND, seed * 10**6 + turn)
            ):
                texts[key := f"{turn}-{n}"] = row["text"]
                posts[turn + 3].append(json.dumps({"id": key, "text": row["text"]}).encode())
                if chance.random() < 0.5:
                    plan(key, turn + 3)
            await send_labels(producer, due.pop(turn, ()))
            sent = [await producer.send(rig.requests, post) for post in posts.pop(turn, ())]
            await asyncio.gather(*sent, asyncio.sleep(0.1))
            if not posts:
                break
        await send_labels(producer, [each for turn in sorted(due) for each in due[turn]])
    tally["posts"] = len(texts)


async def campaign(broker, folder, seed, faults, replicas=3):
    """Returns the figures, or raises AssertionError."""
    rig = await Rig.on(broker, folder, partitions=4)
    rig.labels = await broker.create(3)
    final, tally, stopping = {}, Counter(), asyncio.Event()
    publishing = asyncio.create_task(publish(rig, seed, final, stopping, tally))

    async def disturb(number, replica):
        chance = random.Random(f"{seed}/{number}")
        for _ in range(number, faults, len(replicas)):
            await replica.suffer(chance, tally)
        if number == 0:  # last, so that most labels for its posts are yet to come
            await until(lambda: replica.has_logged("ready, with"), 300)
            replica.wipe()
            tally["wiped replicas"] += 1

    with ExitStack() as stack:
        stack.callback(publishing.cancel)
        replicas = [RememberingReplica(rig, number) for number in range(replicas)]
        for replica in replicas:
            stack.enter_context(replica.held)
        await asyncio.gather(*itertools.starmap(disturb, enumerate(replicas)))
        stopping.set()
        await publishing
        wanted = counts(learned([row for row in final.values() if row["label"]]))
        deadline = time.monotonic() + 180
        while not all(replica.has(wanted) for replica in replicas) and time.monotonic() < deadline:
            await asyncio.sleep(1)
        await asyncio.sleep(3)  # a label that is forwarded once more must change nothing
        for replica in replicas:
            await terminate(replica.process)
    for replica in replicas:
        assert counts(load(replica.path)) == wanted, f"{replica.path.parent.name} has other counts"
    return {**tally, "examples": sum(wanted[0].values())}


def main():
    parser = argparse.ArgumentParser(prog="scripts/chaos labels", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", type=int, default=30, help="kills and freezes, in all")
    parser.add_argument("--minutes", type=float, default=20, help="fail after so long")
    given = parser.parse_args()
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder) / "kafka") as broker:
        work = campaign(broker, Path(folder), given.seed, given.faults)
        figures = asyncio.run(asyncio.wait_for(work, given.minutes * 60))
    for name, figure in figures.items():
        print(f"{name}: {figure:,}")
    print("Every replica has the counts of learning the final labels once.")


if __name__ == "__main__":
    main()
