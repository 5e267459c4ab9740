import json

import jsonschema
import pytest
from openapi_spec_validator import validate
from support import made_up

from streamtext import NaiveBayes
from streamtext.errors import SourceError
from streamtext.models.recipe import Recipe
from streamtext.records import Layout
from streamtext.web import Direct

JSON = {"Content-Type": "application/json"}
GOOD = {"text": "I love the city", "label": "positive"}


async def test_what_is_taught_shows_in_the_next_answer(start):
    server = await start()
    status, cold = await server.post("/predict", {"id": "1", "text": "traffic"})
    assert (status, cold["label"], cold["examples"]) == (200, None, 0)
    assert await server.post("/learn", GOOD) == (200, {"learned": 1})
    await server.post("/learn", {"text": "I hate traffic", "label": "negative"})
    _, answer = await server.post("/predict", {"id": "2", "text": "traffic"})
    assert (answer["id"], answer["label"], answer["examples"]) == ("2", "negative", 2)


async def test_lists_give_what_the_model_gives(start):
    texts, labels = made_up(200)
    oracle = NaiveBayes()
    oracle.learn_many(texts, labels)
    server = await start()
    examples = [{"text": x, "label": y} for x, y in zip(texts, labels, strict=True)]
    assert await server.post("/learn", examples) == (200, {"learned": 200})
    assert server.engine.model.counts() == oracle.counts()
    requests = [{"id": n, "text": text} for n, text in enumerate(texts[:20])]
    _, replies = await server.post("/predict", requests)
    assert replies == [(await server.post("/predict", each))[1] for each in requests]
    assert replies == [
        {"id": n} | server.engine.model.answer(text).as_dict() for n, text in enumerate(texts[:20])
    ]
    _, described = await server.get("/model")
    assert (described["examples"], described["labels"]) == (200, oracle.labels)
    assert await server.post("/predict", []) == (200, [])
    assert await server.post("/learn", []) == (200, {"learned": 0})


async def test_each_request_of_a_list_gets_one_reply(start):
    server = await start(layout=Layout(skip_missing=True))
    like = {"did": "d", "kind": "commit"}
    requests = [{"id": 1, "text": "a"}, {"id": 2}, 5, like, {"id": 3, "text": 1}, "bare"]
    status, replies = await server.post("/predict", requests)
    assert status == 200
    assert [each["id"] for each in replies] == [1, 2, None, None, 3, None]
    assert ["error" in each for each in replies] == [False, True, True, True, True, False]
    assert (await server.post("/predict", like))[0] == 422


@pytest.mark.parametrize("named", [1846987139428634858, 10**30 + 1, "é", {"n": 10**25 + 1}])
async def test_ids_come_back_exactly(start, named):
    server = await start()
    request = {"id": named, "text": "hi"}
    assert (await server.post("/predict", request))[1]["id"] == named
    assert (await server.post("/predict", [request]))[1][0]["id"] == named


async def test_features_and_explanations(start):
    server = await start()
    for author, label in (("a", 1), ("b", 0)):
        await server.post("/learn", {"text": "", "label": label, "features": {"by": author}})
    request = {"text": "", "features": {"by": "b"}, "explain": True}
    _, answer = await server.post("/predict", request)
    assert (answer["label"], answer["explanation"][0]["feature"]) == (0, "by=b")
    assert server.engine.answered == 1
    status, answer = await server.post("/predict", {"id": 4, "text": "", "features": 3})
    assert (status, answer["id"]) == (422, 4)


@pytest.mark.parametrize("path", ["/predict", "/learn"])
async def test_bodies_as_people_send_them(start, path):
    server = await start()
    clean = json.dumps(GOOD | {"text": "café"}, ensure_ascii=False, indent=1).encode()
    for body in (b"\xef\xbb\xbf" + clean, b"\r\n " + clean + b"\r\n", b" [%b]" % clean):
        assert (await server.post(path, data=body, headers=JSON))[0] == 200
    for body in (b"", b"{", b"[1,", b"text=hi", b"\xff\xfe{\0", b"[" * 100_000, clean + clean):
        status, answer = await server.post(path, data=body, headers=JSON)
        assert (status, bool(answer["error"])) == (400, True)
    for body in (b"null", b"{}"):
        assert (await server.post(path, data=body, headers=JSON))[0] == 422


class Recording(Direct):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.written = []

    async def submit(self, messages, batch):
        self.written += messages
        return await super().submit(messages, batch)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"label": None}, "null"),
        ({"label": " "}, "empty"),
        ({"label": 0.5}, "whole"),
        ({"label": ["a", "b"]}, "multi-label"),
        ({"label": {}}, "dict"),
        ({"text": 7}, "string"),
        ({"text": "a" * 2_000_001}, "limit"),
        ({"weight": -1}, "weight"),
        ({"weight": float("nan")}, "weight"),
        ({"weight": []}, "weight"),
        ({"features": [1]}, "object"),
        ({"action": "remove"}, "unlearn"),
        ({"action": "relabel"}, "old_label"),
        ({"action": "unlearn", "weight": 0}, "weight"),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_a_bad_example_is_refused_and_nothing_is_written(start, change, cause):
    server = await start(backend=Recording)
    status, answer = await server.post("/learn", GOOD | change)
    assert status == 422 and cause in answer["error"]
    status, answer = await server.post("/learn", [GOOD, GOOD | change, GOOD])
    assert (status, answer["learned"], answer["rejected"][0]["index"]) == (422, 0, 1)
    assert server.backend.written == []
    assert server.engine.rejections.by_reason.total() == 2


async def test_the_label_limit_counts_a_lists_own_new_labels(start):
    server = await start(NaiveBayes(max_labels=2), backend=Recording)
    await server.post("/learn", GOOD)
    labels = ["POSITIVE", "b", "B ", "c"]
    status, answer = await server.post("/learn", [GOOD | {"label": y} for y in labels])
    assert (status, [each["index"] for each in answer["rejected"]]) == (422, [3])
    assert len(server.backend.written) == 1


async def test_corrections_share_their_examples_key(start):
    server = await start(backend=Recording)
    relabel = GOOD | {"action": "relabel", "old_label": "positive", "label": "glad"}
    assert (await server.post("/learn", [GOOD, relabel, GOOD | {"text": "other"}]))[0] == 200
    first, second, third = (key for key, _ in server.backend.written)
    assert first == second != third
    assert server.engine.model.labels == {"glad": 1, "positive": 1}


async def test_what_the_model_refuses_later_is_named(start):
    server = await start(layout=Layout(label_map={"skip": None}))
    messages = [GOOD | {"label": "skip"}, GOOD, {"action": "unlearn", "text": "x", "label": "y"}]
    status, answer = await server.post("/learn", messages)
    assert (status, answer["learned"], answer["rejected"][0]["index"]) == (409, 1, 2)
    assert await server.post("/learn", messages[:2]) == (200, {"learned": 1, "skipped": 1})


async def test_other_kinds_of_model(start):
    linear = await start(Recipe("logistic"))
    assert (await linear.post("/learn", GOOD | {"action": "unlearn"}))[0] == 409  # never learned
    multi = await start(Recipe("multi-label"))
    examples = [{"text": "rain wind", "label": ["wet", "windy"]}, {"text": "sun", "label": []}]
    assert await multi.post("/learn", examples * 5) == (200, {"learned": 10})
    assert (await multi.post("/predict", {"text": "rain wind"}))[1]["label"] == ["wet", "windy"]
    assert (await multi.post("/page/explain", {"text": "rain"}))[1]["chosen"] == ["wet", "windy"]
    for path in ("/model", "/metrics", "/page/state", "/page/words"):
        assert (await multi.get(path))[0] == 200


async def test_the_services_field_names_apply(start):
    server = await start(layout=Layout(text_field="post.body", label_field="mood"))
    await server.post("/learn", {"post": {"body": "rain"}, "mood": "low"})
    await server.post("/page/teach", {"id": "1", "text": "sun", "label": "high"})
    assert (await server.post("/predict", {"post": {"body": "sun"}}))[1]["label"] == "high"
    assert server.engine.model.labels == {"low": 1, "high": 1}


async def test_a_topic_of_plain_text_is_not_written_json(start):
    server = await start(layout=Layout(format="text", label_field="@key", id_field="@key"))
    assert (await server.post("/learn", GOOD))[0] == 409
    assert (await server.post("/predict", {"id": 3, "text": "hi"}))[1]["id"] == 3


async def test_a_failed_write_is_no_acknowledgement(start):
    class Failing(Direct):
        async def submit(self, messages, batch):
            raise SourceError("the disk is full")

    server = await start(backend=Failing)
    assert await server.post("/learn", GOOD) == (503, {"error": "the disk is full"})


async def test_the_openapi_description_is_valid_and_true(start):
    server = await start()
    _, description = await server.get("/openapi.json")
    validate(description)

    def check(value, part):
        schema = part["content"]["application/json"]["schema"]
        jsonschema.validate(value, schema | {"components": description["components"]})

    for path, body in [
        ("/predict", {"text": "cold"}),
        ("/learn", GOOD),
        ("/learn", [GOOD | {"label": 2, "weight": 3}]),
        ("/learn", [GOOD | {"label": ""}]),
        ("/learn", GOOD | {"action": "unlearn", "label": "never"}),
        ("/predict", [{"id": 1, "text": "love", "explain": True}]),
    ]:
        operation = description["paths"][path]["post"]
        check(body, operation["requestBody"])
        status, answer = await server.post(path, body)
        check(answer, operation["responses"][str(status)])
    check(
        (await server.get("/model"))[1], description["paths"]["/model"]["get"]["responses"]["200"]
    )
