import asyncio
import json
import resource
import stat

import pytest
import support
from aiokafka.producer import message_accumulator
from aiokafka.record.default_records import _DefaultRecordBatchBuilderPy as PythonBuilder
from brokers import free_port, until
from serving import Rig, counts, examples, learned, logs, requests, terminate
from support import submit

from streamtext import SnapshotError, load
from streamtext.kafka import Cluster
from streamtext.kafka.keys import text_key
from streamtext.kafka.worker.worker import Worker

pytestmark = pytest.mark.compiled_only

BAD = [b'{"text": "cut', {"text": "hi", "label": None}, None, b"\xff\xfe\x00"]


async def test_bad_records_are_kept_beside_the_model_and_nothing_else_is_lost(rig):
    rows = examples(100)
    topic = await rig.broker.create(1, max_message_bytes=30_000_000)
    huge = {"text": "w " * 9_000_000, "label": "positive"}
    await rig.broker.send(topic, [*rows[:50], *BAD, huge, *rows[50:]], max_request_size=30_000_000)
    assert counts(await rig.catch_up(topics={"train": topic})) == counts(learned(rows))
    letters = sorted(rig.dead_letters(), key=lambda letter: letter["origin"])
    assert [letter["origin"] for letter in letters] == [f"{topic}:0:{n}" for n in range(50, 55)]
    assert [letter["reason"] for letter in letters[:3]] == ["json", "label", "tombstone"]
    assert letters[0]["record"] == '{"text": "cut' and letters[4]["reason"].startswith("too_")
    assert json.loads(letters[4]["record"]) == huge
    assert stat.S_IMODE(rig.path.with_name("model.json.dead-letters.jsonl").stat().st_mode) == 0o600


class RawName(str):
    def encode(self, *_):
        return b"na\xefve"


@pytest.mark.parametrize("compression", [0, 1])
async def test_a_header_name_that_is_not_utf8_stops_nothing(rig, compression, monkeypatch):
    # Only aiokafka's builder in Python asks a name for its bytes.
    monkeypatch.setattr(message_accumulator, "DefaultRecordBatchBuilder", PythonBuilder)
    rows = examples(30)
    async with rig.broker.producer(compression_type="gzip" if compression else None) as producer:
        for topic, values in (rig.train, rows), (rig.requests, requests(30)):
            for start in 0, 10, 20:
                batch = producer.create_batch()
                for n in range(start, start + 10):
                    headers = [(RawName() if n in (14, 20) else "fine", b"1")]
                    value = json.dumps(values[n]).encode()
                    batch.append(timestamp=None, key=None, value=value, headers=headers)
                await (await producer.send_batch(batch, topic, partition=0))
    monkeypatch.undo()
    async with rig.running():
        replies = await rig.broker.read(rig.replies, 30)
    assert [json.loads(reply.value)["id"] for reply in replies] == list(range(30))
    assert replies[14].headers == (("na\ufffdve", b"1"),)
    assert counts(load(rig.path)) == counts(learned(rows))


async def test_dead_letters_are_keyed_by_origin_and_a_cut_one_is_whole_in_the_file(rig):
    topic = await rig.broker.create(1, max_message_bytes=4000)
    long = {"text": 'é"' * 5000, "label": None}
    await rig.broker.send(rig.train, [BAD[0], long], partition=0)
    await rig.catch_up(topics={"dead_letters": topic})
    letters = {each.key.decode(): json.loads(each.value) for each in await rig.broker.read(topic)}
    assert letters[f"{rig.train}:0:0"]["record"] == '{"text": "cut'
    cut = letters[f"{rig.train}:0:1"]
    assert cut["reason"] == "label" and "record" not in cut and cut["record_start"]
    assert [json.loads(letter["record"]) for letter in rig.dead_letters()] == [long]


async def test_no_snapshot_passes_a_dead_letter_that_cannot_be_kept(rig, tmp_path):
    await rig.broker.send(rig.train, [*examples(10), BAD[0]])
    (tmp_path / "folder").mkdir()
    with pytest.raises(SnapshotError, match="cannot keep bad records"):
        await rig.catch_up(dead_letter_file=tmp_path / "folder")
    assert not rig.path.exists()
    assert (await rig.catch_up()).examples == 10 and len(rig.dead_letters()) == 1


async def test_a_worker_that_dies_ends_the_service_which_saves_first(rig, monkeypatch):
    async def die(self):
        raise ZeroDivisionError

    monkeypatch.setattr(Worker, "_serve", die)
    await rig.broker.send(rig.train, examples(100))
    before = asyncio.all_tasks()
    service = rig.service()
    with pytest.raises(ZeroDivisionError):
        await service.run()
    assert load(rig.path).examples == 100 and not service.ready
    await until(lambda: asyncio.all_tasks() <= before, 10)


async def test_a_full_disk_is_reported_and_outlasted(rig):
    rows = examples(5000)
    await rig.broker.send(rig.train, rows[:10])
    await rig.catch_up()
    with rig.process("--snapshot-every", 0.05) as process:
        await logs(process, "ready")
        _, most = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (20_000, most))
        await rig.broker.send(rig.train, rows[10:])
        await logs(process, "the last snapshot is unchanged")
        await rig.broker.send(rig.requests, requests(1))
        await rig.answers(1)
        assert load(rig.path).examples < 5000
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (most, most))
        await until(lambda: load(rig.path).examples == 5000)
        await terminate(process)
    assert counts(load(rig.path)) == counts(learned(rows))


async def test_a_damaged_snapshot_is_made_good_from_the_topic(rig, caplog):
    rows = examples(200)
    for half in (rows[:100], rows[100:]):
        await rig.broker.send(rig.train, half)
        await rig.catch_up()
    rig.path.write_bytes(rig.path.read_bytes()[:500])
    assert counts(await rig.catch_up()) == counts(learned(rows))
    assert "Using the previous" in caplog.text


async def test_a_second_process_and_contradicting_options_are_refused(rig):
    async with rig.running():
        second = await asyncio.to_thread(support.run, *rig.arguments(), status=1)
    assert "in use by another writer" in second.stderr
    assert "other settings" in support.run(*rig.arguments("--features", "words"), status=2).stderr


async def test_submitted_messages_go_through_the_topic_and_are_learned_on_return(rig):
    rows = examples(20)
    messages = [(text_key(row["text"]), json.dumps(row).encode()) for row in rows]
    async with rig.running() as service:
        refused = await submit(service, [*messages, (b"k", b"x" * 2_000_000)])
        await service.learns(20)
    assert list(refused) == [20]
    assert len(await rig.broker.read(rig.train)) == 20


async def test_a_broker_that_is_down_at_start_mid_run_and_at_shutdown(new_broker, tmp_path):
    rows = examples(300)
    with new_broker() as broker:
        rig = await Rig.on(broker, tmp_path)
        await broker.send(rig.train, rows[:100])
        await asyncio.to_thread(broker.do, "stop")
        with rig.process("--status-every", 0.1, "--dead-letter-topic", "bad") as process:
            await logs(process, f"cannot connect to Kafka at {broker.address}")
            await asyncio.to_thread(broker.do, "start")
            await logs(process, "ready, with 100")
            await broker.send(rig.requests, requests(10))
            await rig.answers(10)
            for action in ("stop", "start"):
                await asyncio.to_thread(broker.do, action)
            await broker.send(rig.train, [*rows[100:], BAD[0]])
            await broker.send(rig.requests, requests(10, start=10))
            await logs(process, "learned 300")
            while len({reply["id"] for reply in await rig.answers(20)}) < 20:
                assert process.poll() is None
            assert len(await broker.read("bad", 1)) >= 1
            await asyncio.to_thread(broker.do, "stop")
            await terminate(process, 20)
    assert counts(load(rig.path)) == counts(learned(rows))


async def test_with_no_broker_at_all_the_service_waits_and_still_stops(rig):
    before = asyncio.all_tasks()
    async with rig.running(False, cluster=Cluster(f"127.0.0.1:{free_port()}")) as service:
        await service.until(service.troubles)
        assert "refused" in service.troubles()[0] and not service.ready
    await until(lambda: asyncio.all_tasks() <= before, 10)
