import json

from brokers import free_port

from streamtext import Rejected
from streamtext.kafka import Cluster
from streamtext.kafka.writer import Writer
from streamtext.service.dead_letters import DeadLetters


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
