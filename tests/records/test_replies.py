"""Posts of the three services, enriched messages, and what a request may ask for."""

import json

import pytest
import support

from streamtext import ConfigError, NaiveBayes
from streamtext.records import Layout, Messages, RequestParser

LONG = "so sad " * 60 + "but good in the end"
DID = "did:plc:a"
COMMIT = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": "3k"}
URI = f"at://{DID}/app.bsky.feed.post/3k"
STATUS = {"id": "7", "content": LONG, "spoiler_text": "", "reblog": None}
REPOST = {"id": "7", "text": "RT @a: so…", "referenced_tweets": [{"type": "retweeted", "id": "3"}]}
ORIGINAL = {"id": "3", "text": "so sad…", "note_tweet": {"text": LONG}}


@pytest.fixture(scope="module")
def model():
    model = NaiveBayes()
    model.learn_many(["good day", "so sad", "a day"], ["positive", "negative", "neutral"])
    return model


def parsed(*values, **layout):
    raw = [json.dumps(value).encode() if isinstance(value, dict) else value for value in values]
    return RequestParser(Layout(**layout)).parse(Messages(raw, lambda index: f"t:0:{index}"))


def written(model, *values, min_confidence=0.0, **layout):
    requests = parsed(*values, **layout)
    requests.answer(model, min_confidence)
    return requests.replies()


def replies(model, *values, **settings):
    return list(map(json.loads, written(model, *values, **settings)))


def jetstream(**payload):
    return {"$type": "message", "payload": {"did": DID, **payload}}


@pytest.mark.parametrize(
    ("source", "event", "named"),
    [
        ("x", {"data": {"id": "7", "text": LONG, "note_tweet": None}, "errors": [{}]}, "7"),
        ("x", {"data": ORIGINAL}, "3"),
        ("x", {"id": "7", "text": "so…", "note_post": {"text": LONG}}, "7"),
        ("x", {"data": REPOST, "includes": {"tweets": [REPOST, ORIGINAL]}}, "7"),
        ("x", {"data": REPOST | {"text": LONG}}, "7"),
        ("x", {"schema": None, "payload": {"data": ORIGINAL}}, "3"),
        ("bluesky", jetstream(**COMMIT, record={"text": LONG}), URI),
        ("bluesky", {"did": DID, "commit": COMMIT | {"record": {"text": LONG}}}, URI),
        ("bluesky", {"id": "7", "text": LONG}, "7"),
        ("mastodon", STATUS, "7"),
        ("mastodon", {"event": "status.update", "payload": json.dumps(STATUS)}, "7"),
        ("mastodon", {"id": "8", "content": "", "reblog": STATUS}, "8"),
    ],
)
def test_a_post_has_its_whole_text_and_its_id(source, event, named):
    requests = parsed(event, source=source)
    assert (requests.ids, requests.documents) == ([named], [LONG])


def test_a_content_warning_is_part_of_the_text():
    status = STATUS | {"spoiler_text": "news", "content": "<p>sad</p>"}
    assert parsed(status, source="mastodon").documents == ["news\n<p>sad</p>"]


@pytest.mark.parametrize(
    ("source", "event"),
    [
        ("x", b"\r\n"),
        ("x", b""),
        ("x", {"errors": [{"title": "operational-disconnect"}]}),
        ("bluesky", jetstream(**COMMIT | {"operation": "delete"})),
        ("bluesky", jetstream(collection="com.example.note", rkey="1", record={"text": "hi"})),
        ("bluesky", jetstream(identity={"handle": "a.example"})),
        ("bluesky", {"$type": "message", "payload": {"name": "OutdatedCursor"}}),
        ("bluesky", {"did": DID, "kind": "account", "account": {}}),
        ("mastodon", b":thump\n"),
        ("mastodon", {"event": "delete", "payload": "7"}),
        ("mastodon", {"event": "announcement", "payload": json.dumps(STATUS)}),
    ],
)
def test_an_event_with_no_post_is_passed_over(source, event):
    assert len(parsed(event, source=source)) == 0


@pytest.mark.parametrize("source", ["x", "bluesky", "mastodon"])
def test_another_shape_is_an_error_that_shows_its_fields(model, source):
    odd = {"data": [1], "payload": 3, "reblog": "x", "post": {"body": "hi"}}
    assert (
        "found: data, payload, reblog, post.body" in replies(model, odd, source=source)[0]["error"]
    )


def test_a_source_shapes_the_requests_alone():
    examples = Layout(text_field="body", label_field="text", id_field="n", format="text")
    requests = examples.for_requests(source="x")
    assert (requests.text_field, requests.id_field, requests.format) == ("text", "id", None)
    assert examples.for_requests() == examples


def test_an_enriched_message_keeps_its_own_bytes(model):
    post = b'{ "n": 123456789012345678901234567890, "x": 1.10, "text": "caf\\u00e9 good" }\n'
    (enriched,) = written(model, post, enrich="mood", model_name="b")
    assert enriched.startswith(post[:-2])
    answer = model.answer("café good").as_dict() | {"model": "b"}
    assert json.loads(enriched) == json.loads(post) | {"mood": answer}


@pytest.mark.parametrize(
    ("value", "kept"),
    [
        (b'\0\0\0\0\x07{"text": "good", "n": 18446744073709551617}', {"n": 2**64 + 1}),
        (b'\xef\xbb\xbf{"text":\n"good"},', {}),
        (b'{"m\\u006fod": 1, "text": "good"}', {}),
        (b'"good"', {}),
    ],
)
def test_any_good_request_is_enriched_once_on_one_line(model, value, kept):
    (enriched,) = written(model, value, enrich="mood")
    assert json.loads(enriched) == {"text": "good", **kept, "mood": model.answer("good").as_dict()}
    assert enriched.count(b'od":') == 1 and b"\n" not in enriched


def test_a_bad_request_keeps_its_fields_beside_the_error(model):
    fields, cut, tombstone = replies(model, {"id": 7, "text": 5}, b'{"text', None, enrich="mood")
    assert fields == {"id": 7, "text": 5, "mood": {"error": fields["mood"]["error"]}}
    assert (cut["mood"]["id"], tombstone["mood"]["id"]) == ("t:0:1", "t:0:2")


@pytest.mark.parametrize(
    "layout",
    [
        {"enrich": "text"},
        {"enrich": "a.b"},
        {"enrich": "mood", "copy_fields": ["a"]},
        {"model_name": "b", "copy_fields": ["model"]},
        {"source": "x", "text_field": "body"},
        {"source": "myspace"},
        {"top": 0},
    ],
)
def test_settings_that_cannot_work_are_refused(layout):
    with pytest.raises(ConfigError):
        parsed(**layout)


def test_a_request_has_its_own_top_and_confidence(model):
    asked = [{"text": "good"}, {"text": "good", "top": 2, "min_confidence": 0}]
    usual, own = replies(model, *asked, top=1, min_confidence=0.99)
    assert usual == {"id": "t:0:0"} | model.answer("good", top=1, min_confidence=0.99).as_dict()
    assert own == {"id": "t:0:1"} | model.answer("good", top=2).as_dict()
    assert usual["unsure"] and replies(model, {"text": "good", "min_confidence": 1})[0]["unsure"]


@pytest.mark.parametrize("labels", [[], ["only"]])
@pytest.mark.parametrize("usual", [0.0, 0.5, 1.0])
def test_no_confidence_makes_a_model_without_two_labels_sure(labels, usual):
    model = NaiveBayes()
    model.learn_many(["good"] * len(labels), labels)
    assert replies(model, {"text": "good", "min_confidence": 0}, min_confidence=usual)[0]["unsure"]


@pytest.mark.parametrize("own", [{"top": 0}, {"top": True}, {"top": "3"}, {"min_confidence": 2}])
def test_a_bad_option_is_an_error_unless_the_message_is_of_anothers_shape(model, own):
    assert next(iter(own)) in replies(model, {"text": "good", **own})[0]["error"]
    assert "error" not in replies(model, {"body": "good", **own}, text_field="body")[0]


def test_a_long_texts_explanation_has_only_the_largest_contributions():
    words = [f"w{n}x" for n in range(3000)]
    model = NaiveBayes()
    model.learn_many([" ".join(words), "other"], ["a", "b"])
    (reply,) = replies(model, {"text": " ".join(words), "explain": True})
    whole = model.answer(" ".join(words), explain=True).as_dict()["explanation"]
    assert reply["explanation"] == whole[:100] and len(whole) >= 100


@pytest.mark.compiled_only
def test_predict_enriches_events_and_tables(model, tmp_path):
    model.save(tmp_path / "m.json")
    answer = model.answer(LONG, top=1).as_dict()
    command = ["predict", "--model", tmp_path / "m.json", "--enrich", "mood", "--top", 1]
    events = f'{json.dumps({"data": ORIGINAL})}\n\r\n{{"errors": [1]}}\n'
    result = support.run(*command, "--source", "x", input=events)
    assert json.loads(result.stdout) == {"data": ORIGINAL, "mood": answer}
    (tmp_path / "t.csv").write_text(f"city,text\nOslo,{LONG}\n")
    result = support.run(*command, tmp_path / "t.csv")
    assert json.loads(result.stdout) == {"city": "Oslo", "text": LONG, "mood": answer}
