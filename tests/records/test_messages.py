import json
import random

import pytest

from streamtext import ConfigError, Engine, NaiveBayes
from streamtext.records import ExampleParser, InputFile, Layout, Messages, RejectLog, RequestParser
from streamtext.records.codecs import codec_for

FRAME = b"\0\0\0\0\x07"
TOOT = (
    '<p><span class="h-card" translate="no"><a href="https://example.org/@ann" '
    'class="u-url mention">@<span>ann</span></a></span> I don&#39;t love it &amp; never will</p>'
    '<p>so sad<br />really <a href="https://example.org/tags/fail" class="mention hashtag" '
    'rel="tag">#<span>fail</span></a> <a href="https://example.org/a/long/path" target="_blank" '
    'rel="nofollow noopener"><span class="invisible">https://</span><span class="ellipsis">'
    'example.org/a/lo</span><span class="invisible">ng/path</span></a></p>'
)
PLAIN_TOOT = "@ann I don't love it & never will so sad really #fail https://example.org/a/long/path"


def messages(values, **more):
    raw = [json.dumps(value).encode() if isinstance(value, dict) else value for value in values]
    return Messages(raw, lambda index: f"t:0:{index}", **more)


def examples(*values, **layout):
    return ExampleParser(Layout(**layout)).parse(messages(values))


@pytest.fixture(scope="module")
def model():
    model = NaiveBayes()
    model.learn_many(["good day", "bad day", PLAIN_TOOT], ["positive", "negative", "negative"])
    return model


def replies(model, *values, more=None, **layout):
    requests = RequestParser(Layout(**layout)).parse(messages(values, **more or {}))
    requests.answer(model)
    return [json.loads(reply) for reply in requests.replies()]


@pytest.mark.parametrize(
    ("value", "layout"),
    [
        ({"data": {"id": "7", "text": "good"}}, {"text_field": "data.text", "id_field": "data.id"}),
        ({"data.text": "good", "ids": ["7"]}, {"text_field": "data.text", "id_field": "ids.0"}),
        ({"schema": {"type": "struct"}, "payload": {"id": "7", "text": "good"}}, {}),
        ({"schema": None, "payload": {"text": "good"}, "id": "7"}, {"text_field": "payload.text"}),
        (FRAME + b'{"id": "7", "text": "good"}', {}),
        ({"ID": "7", "Text": "good"}, {}),
        ({"id": "7", "x": "good"}, {}),
    ],
)
def test_message_shapes(model, value, layout):
    assert replies(model, value, **layout) == [{"id": "7"} | model.answer("good").as_dict()]


def test_jetstream_events_without_a_post_are_skipped_quietly(model):
    event = {"did": "did:plc:a", "time_us": 1, "kind": "commit"}
    events = [
        event | {"commit": {"operation": "create", "rkey": "a", "record": {"subject": {}}}},
        event | {"commit": {"operation": "create", "rkey": "b", "record": {"text": "good"}}},
        event | {"commit": {"operation": "delete", "rkey": "c"}},
        event | {"kind": "identity", "identity": {"handle": "a.example"}},
    ]
    layout = {"text_field": "commit.record.text", "id_field": "commit.rkey"}
    assert [(r["id"], r["label"]) for r in replies(model, *events, **layout)] == [("b", "positive")]
    batch = examples(*events, label_field="kind", **layout)
    assert (batch.texts, batch.rejected, batch.skipped) == (["good"], [], 3)
    assert "commit.record.text" in replies(model, *events)[0]["error"]


def test_a_mastodon_post_is_learned_and_answered_as_its_plain_text(model):
    status = {"id": "109", "content": TOOT, "account": {"acct": "bo"}, "language": "en"}
    wanted = [{"id": "109"} | model.answer(PLAIN_TOOT).as_dict()]
    assert replies(model, status, text_field="content") == wanted
    stream = [
        {"event": "delete", "payload": "9"},
        {"event": "update", "payload": json.dumps(status)},
    ]
    layout = {"text_field": "payload.content", "id_field": "payload.id", "skip_missing": True}
    assert replies(model, *stream, **layout) == wanted
    from_html, from_text = NaiveBayes(), NaiveBayes()
    examples(status, text_field="content", label_field="language").teach(from_html)
    from_text.learn_one(PLAIN_TOOT, "en")
    assert from_html.counts() == from_text.counts()


async def test_plain_values_with_the_label_or_id_outside(model):
    more = {"key": [b"spam", b'"ham"', None].__getitem__, "headers": lambda n: [("n", b"%d" % n)]}
    layout = Layout(format="text", label_field="@key")
    decoded = await codec_for(layout).decode(messages([b"{buy}", b"12", b"keyless"], **more))
    batch = ExampleParser(layout).parse(decoded)
    assert (batch.texts, batch.labels) == (["{buy}", "12"], ["spam", "ham"])
    assert [each.reason for each in batch.rejected] == ["missing"]
    answers = replies(model, "good", None, more=more, format="text", id_field="@header:n")
    assert [(each["id"], "error" in each) for each in answers] == [("0", False), ("1", True)]


@pytest.mark.parametrize(
    ("value", "reason", "message"),
    [
        (None, "tombstone", "no value"),
        (b"", "json", "empty"),
        (b'{"text": "secret', "json", "not valid JSON"),
        (b"a secret", "json", "--format text"),
        (b'["secret"]', "json", "is list"),
        (b'{"text": "secret\xe9", "label": 1}', "encoding", "UTF-8"),
        (FRAME + b"\x0csecret\x02", "binary", "Avro or Protobuf"),
        (b"\n\x06secret\x10\x01", "binary", "Protobuf"),
        (b"Obj\x01secret", "binary", "is Avro"),
        (b"[" * 5000, "too_deep", "1,024"),
        (b"[NaN," + b"[" * 500_000, "too_deep", "1,024"),  # orjson stops before the depth
        (b"[" * 1025 + b"]" * 1025, "too_deep", "1,024"),
        (b'{"text": 1' + b"0" * 5000 + b"}", "json", "digits"),
        ({"text": {"secret": 1}, "label": 1}, "text", "must be a string"),
        ({"text": "secret", "label": None}, "label", "null"),
        ({"text": "secret", "label": ["secret", "b"]}, "label", "multi-label"),
        ({"text": "secret", "label": float("nan")}, "label", "nan"),
        ({"text": "secret", "label": "secret" * 200}, "label", "limit is 1,000"),
        ({"text": "secret", "label": 1, "weight": "secret"}, "weight", "number"),
        ({"text": "secret", "label": 1, "action": "secret"}, "action", "--action-field"),
        ({"text": "secret", "label": 1, "action": "relabel"}, "missing", "old_label"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_message_is_set_aside_and_its_neighbours_are_learned(value, reason, message):
    good = {"text": "fine", "label": 1}
    batch, model = examples(good, value, good), NaiveBayes()
    batch.teach(model)
    [rejected] = batch.rejected
    assert (model.examples, rejected.reason, rejected.origin) == (2, reason, "t:0:1")
    assert rejected.record == messages([value]).values[0]
    assert message in rejected.message and "secret" not in rejected.message


def test_half_a_surrogate_pair_and_nul_are_learned():
    batch = examples(b'{"text": "cut \\ud83d\\u0000", "label": 1, "geo": NaN}')
    assert batch.texts == ["cut \ud83d\0"]


def test_weights_features_and_corrections_keep_their_places():
    batch = examples(
        {"text": "a", "label": 1},
        {"text": "b", "label": 1, "weight": 2, "features": {"by": "x"}},
        {"action": "relabel", "text": "a", "label": 2, "old_label": 1},
        {"text": "c", "label": 3},
        {"action": "drop_label", "label": 3},
    )
    assert (batch.texts, batch.weights) == (["a", ("b", {"by": "x"}), "c"], [1, 2, 1])
    batch.teach(model := NaiveBayes())
    assert (model.labels, batch.rejected) == ({1: 1, 2: 1}, [])
    assert examples({"text": "a", "action": "buy"}, label_field="action").labels == ["buy"]


def test_label_map_and_allowed_labels():
    stars = [1, "1", 1.0, " 5 ", 3, 4.5, "Good", 2, True]
    batch = examples(
        *({"text": "a", "label": label} for label in stars),
        label_map={"1": "bad", "3": None, "4.5": "good", "5": "good"},
        labels=["good", "bad"],
    )
    assert batch.labels == ["bad", "bad", "bad", "good", "good", "Good"]
    assert (batch.skipped, [each.origin for each in batch.rejected]) == (1, ["t:0:7", "t:0:8"])
    assert examples({"text": "a", "label": "x|y|"}, label_separator="|").labels == [["x", "y"]]


def test_relabelling_follows_the_label_map():
    model, change = NaiveBayes(), {"action": "relabel", "text": "a"}
    for value, left in [
        (change | {"old_label": 3, "label": 1}, {"bad": 1}),
        (change | {"old_label": 1, "label": 5}, {"good": 1}),
        (change | {"old_label": 5, "label": 3}, {}),
    ]:
        examples(value, label_map={1: "bad", 3: None, 5: "good"}).teach(model)
        assert {label: count for label, count in model.labels.items() if count} == left


def test_a_table_and_a_topic_feed_the_same_labels(tmp_path):
    (path := tmp_path / "a.csv").write_text("text,label\na,1.0\nb, Negative\nc,TRUE\n")
    model = NaiveBayes()
    examples(*({"text": "a", "label": label} for label in (1, "negative", True))).teach(model)
    next(InputFile(path).batches()).teach(model)
    assert list(model.labels.values()) == [2, 2, 2]


@pytest.mark.parametrize(
    "named", [1846987139428634858, 2**64, -(10**40), "\ud83d", 0, "", 1.5, {"n": [2**70]}]
)
def test_ids_and_copied_fields_come_back_exactly(model, named):
    request = {"id": named, "text": "good", "user": {"id": named}}
    [reply] = replies(model, request, copy_fields=["user.id", "absent"])
    assert repr([reply["id"], reply["user.id"], reply["absent"]]) == repr([named, named, None])
    assert repr(replies(model, request)[0]["id"]) == repr(named)


def test_a_reply_field_cannot_be_copied_over():
    with pytest.raises(ConfigError, match="'label' cannot be copied"):
        RequestParser(Layout(copy_fields=["label"]))


async def test_every_request_gets_one_reply_through_an_engine(model):
    values = [
        {"id": 1, "text": "good", "explain": True},
        b"{",
        {"id": 3, "text": ""},
        {"id": 4, "text": None},
        {"id": 5, "text": "a" * 2_000_001, "explain": True},
        b'{"text": "a", "id": ' + b"[" * 300 + b"NaN" + b"]" * 300 + b"}",
        {"text": "bad"},
    ]
    requests = RequestParser(Layout()).parse(messages(values))
    async with Engine(model) as engine:
        await requests.answer_through(engine)
    answers = [json.loads(reply) for reply in requests.replies()]
    assert [each["id"] for each in answers] == [1, "t:0:1", 3, 4, 5, "t:0:5", "t:0:6"]
    assert [at for at, each in enumerate(answers) if "error" in each] == [1, 3, 4, 5]
    assert answers[0]["explanation"][0]["feature"] == "good"
    assert (engine.answered, engine.predicted.total()) == (7, 4)
    assert answers == replies(model, *values)


@pytest.mark.parametrize("seed", range(10))
def test_any_message_is_accounted_for(model, seed):
    chance = random.Random(seed)
    names = [
        "text",
        "label",
        "id",
        "weight",
        "features",
        "action",
        "old_label",
        "schema",
        "payload",
        "x",
        "y",
        "explain",
    ]

    def value(depth=0):
        if depth == 0 or (depth < 3 and chance.random() < 0.2):
            return {name: value(depth + 1) for name in chance.sample(names, chance.randrange(7))}
        odd = [None, True, 2**70, -1, 1e308, float("nan"), "", "\ud800", [], [1, None], '{"text']
        return chance.choice([*odd, *["good"] * 8, "unlearn", "relabel"])

    values = [value() for _ in range(300)]
    layout = chance.choice([{}, {"label_map": {"good": 1}}, {"id_field": "x.id"}])
    batch = examples(*values, **layout)
    assert len(batch.texts) + len(batch.corrections) + len(batch.rejected) == 300
    batch.teach(NaiveBayes())
    assert len(replies(model, *values, **layout)) == 300


def test_the_tally_counts_and_keeps_rejected_records(tmp_path):
    with RejectLog(path := tmp_path / "rejects.jsonl") as tally:
        tally.add(examples(*[b"oops\xff"] * 7, None).rejected)
    assert tally.count == 8
    assert "t:0:4: " in tally.summary() and "and 2 more" in tally.summary()
    assert json.loads(path.read_text().splitlines()[0])["record"] == "oops\\xff"
    assert path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("seed", range(5))
def test_each_example_is_traced_to_its_own_record(seed):
    chance = random.Random(seed)
    extras = [{}, {}, {"id": 1}, {"label": None}, {"action": "unlearn"}, {"weight": 2}]
    values = [{"text": str(n), "label": "a"} | chance.choice(extras) for n in range(60)]
    batch = examples(*values)
    kept = [n for n, value in enumerate(values) if value["label"] and "action" not in value]
    assert batch.texts == list(map(str, kept))
    assert batch.weights == [values[n].get("weight", 1) for n in kept]
    assert [batch.trace(at)[0] for at in range(len(kept))] == [f"t:0:{n}" for n in kept]


@pytest.mark.parametrize(
    "fields",
    [
        {"text_field": "payload.content"},
        {"label_field": "sentiment"},
        {"text_field": "payload.content", "label_field": "payload.label"},
    ],
)
def test_a_message_with_a_label_is_never_skipped(fields):
    parser = ExampleParser(Layout(skip_missing=True, **fields))
    batch = parser.parse(Messages([b'{"text": "good", "label": "up"}', b'{"event": "delete"}']))
    assert ([each.reason for each in batch.rejected], batch.skipped) == (["missing"], 1)


@pytest.mark.parametrize(
    "key",
    [
        b'{"schema": {"type": "string"}, "payload": "up"}',
        b'\0\0\0\0\xc8"up"',
        b'\0\0\0\0\x01{"schema": null, "payload": "up"}',
    ],
)
@pytest.mark.parametrize("field", ["@key", "@header:label"])
def test_keys_and_headers_are_unwrapped_as_values_are(key, field):
    messages = Messages(
        [b'{"text": "good"}'], key=lambda _: key, headers=lambda _: [("label", key)]
    )
    assert ExampleParser(Layout(label_field=field)).parse(messages).labels == ["up"]
