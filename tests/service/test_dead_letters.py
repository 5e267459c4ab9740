import json

from brokers import free_port
from faults import no_room_past

from streamtext import Rejected
from streamtext.kafka import Cluster
from streamtext.kafka.writer import Writer
from streamtext.service.dead_letters import DeadLetters
from streamtext.stream.batch import TopicOrigin


async def test_a_line_that_a_crash_cut_short_does_not_spoil_the_next(tmp_path):
    path = tmp_path / "dead.jsonl"
    path.write_text('{"origin":"t:0')
    letters = DeadLetters(path)
    await letters.add(Rejected("json", "not JSON", "t:0:1", b"{"))
    await letters.flush()
    assert json.loads(path.read_text().splitlines()[1])["origin"] == "t:0:1"


async def test_the_file_takes_what_an_unreachable_topic_cannot(tmp_path, caplog):
    letters = DeadLetters(tmp_path / "dead.jsonl")
    async with Writer(Cluster(f"127.0.0.1:{free_port()}"), "dead", 1) as letters.topic:
        await letters.add(Rejected("json", "not JSON", "t:0:1", b"{"))
        await letters.flush()
    assert json.loads(letters.path.read_text())["record"] == "{"
    assert "dead letters go to" in caplog.text


async def test_past_the_limit_a_topics_records_are_kept_by_origin_alone(tmp_path):
    letters = DeadLetters(tmp_path / "dead.jsonl")
    for offset in range(600):
        await letters.add(
            Rejected("binary", "not JSON", TopicOrigin("posts:0", offset), b"\xff" * 100_000)
        )
    await letters.add(Rejected("label", "empty", "journal:0123456789ab:7", b"only here" * 100_000))
    await letters.flush()
    kept = [json.loads(line) for line in letters.path.read_bytes().splitlines()]
    assert letters.path.stat().st_size < 34_000_000
    assert [each["origin"] for each in kept[:-1]] == [f"posts:0:{n}" for n in range(600)]
    assert ["record" in kept[n] for n in (0, -2, -1)] == [True, False, True]


async def test_on_a_small_disk_the_origins_are_still_kept(tmp_path):
    letters = DeadLetters(tmp_path / "dead.jsonl")
    await letters.add(Rejected("binary", "not JSON", TopicOrigin("posts:0", 7), b"\xff" * 100_000))
    with no_room_past(10_000):
        await letters.flush()
    assert json.loads(letters.path.read_bytes()) == {"origin": "posts:0:7", "reason": "binary"}
