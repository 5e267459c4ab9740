import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families
from support import lacking, made_up

from streamtext import Engine, NaiveBayes
from streamtext.web import Direct
from streamtext.web.history import History

ROOT = Path(__file__).parents[2]
ALERTS = ROOT / "deploy/monitoring/alerts.yml"
DASHBOARD = ROOT / "deploy/monitoring/dashboard.json"
AWKWARD = 'a "b"\n\\c'


async def scrape(server):
    status, text = await server.get("/metrics")
    assert status == 200
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


@pytest.fixture
async def used(start, tmp_path):
    server = await start(engine=Engine(NaiveBayes(), snapshot=tmp_path / "m.json"))
    server.backend.backed_up_at = 0.0
    await server.post("/learn", [{"text": "hi", "label": AWKWARD}] * 4)
    await server.post("/learn", {"text": "hi", "label": None})
    await server.post("/predict", [{"text": "hi"}, {"text": "ho"}, {}])
    await server.engine.checkpoint()
    return server


def promtool(*arguments, **options):
    if not shutil.which("promtool"):
        lacking("promtool is not on PATH")
    result = subprocess.run(["promtool", *arguments], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr


async def test_metrics_count_what_happened(used):
    figures = await scrape(used)
    assert figures["streamtext_learned_total",] == figures["streamtext_model_examples",] == 4
    assert figures["streamtext_answered_total",] == 3
    assert figures["streamtext_predicted_total", AWKWARD] == 2
    assert figures["streamtext_rejected_total", "label"] == 1
    assert figures["streamtext_rejected_total", "missing"] == 1
    assert figures["streamtext_http_refused_total", "422"] == 1
    assert figures["streamtext_latency_seconds_count", "/predict"] == 1
    assert figures["streamtext_recent_accuracy",] == 0.75
    assert 0 <= figures["streamtext_snapshot_age_seconds",] < 200


async def test_an_unknown_figure_is_absent_rather_than_zero(start):
    figures = await scrape(await start())
    assert figures["streamtext_model_examples",] == 0
    assert ("streamtext_recent_accuracy",) not in figures
    assert ("streamtext_snapshot_age_seconds",) not in figures


async def test_counters_start_with_the_process_and_not_with_the_snapshot(start, tmp_path):
    async with Engine(NaiveBayes(), snapshot=tmp_path / "m.json") as engine:
        for text, label in zip(*made_up(20), strict=True):
            await engine.learn(text, label)
    server = await start(engine=Engine(NaiveBayes(), snapshot=tmp_path / "m.json"))
    await server.post("/learn", {"text": "hi", "label": "positive"})
    figures = await scrape(server)
    assert (figures["streamtext_learned_total",], server.engine.metrics.count) == (1, 21)


async def test_the_probes_follow_the_service(start):
    server = await start()
    server.backend.ready = False
    assert [(await server.get(path))[0] for path in ("/healthz", "/readyz")] == [200, 503]
    server.backend.problem = lambda: "stalled"
    assert await server.get("/healthz") == (503, {"status": "stalled"})
    figures = await scrape(server)
    assert figures["streamtext_ready",] == figures["streamtext_healthy",] == 0


async def test_rules_dashboard_and_docs_name_only_metrics_that_exist(used):
    exported = {name for name, *_ in await scrape(used) if name.startswith("streamtext_")}
    for path in (ALERTS, DASHBOARD):
        assert set() < set(re.findall(r"streamtext_\w+", path.read_text())) <= exported
    documented = set(re.findall(r"streamtext_\w+", (ROOT / "docs/http.md").read_text()))
    assert documented == {re.sub("_(bucket|count|sum)$", "", name) for name in exported}


async def test_promtool_accepts_the_metrics_the_rules_and_the_dashboards_queries(used, tmp_path):
    promtool("check", "metrics", input=(await used.get("/metrics"))[1])
    dashboard = json.loads(DASHBOARD.read_text().replace("$__rate_interval", "5m"))
    targets = [target for panel in dashboard["panels"] for target in panel["targets"]]
    rules = [
        {"record": f"query{n}", "expr": target["expr"]}
        for n, target in enumerate(targets + dashboard["annotations"]["list"])
    ]
    queries = tmp_path / "queries.yml"
    queries.write_text(json.dumps({"groups": [{"name": "dashboard", "rules": rules}]}))
    promtool("check", "rules", ALERTS, queries)


def test_each_alert_fires_for_its_fault_and_none_when_all_is_well(tmp_path):
    bucket = 'latency_seconds_bucket{{instance="i",route="/predict",le="{}"}}'.format
    well = {
        "healthy": "1x60",
        "ready": "1x60",
        "troubled": "0x30 1 0x29",
        "lag_messages": "900000-10000x60",
        "learned_total": "0+100x60",
        "answered_total": "0+100x60",
        "rejected_total": "0+1x60",
        'http_refused_total{instance="i",status="429"}': "3x60",
        "snapshot_failing": "0x60",
        "snapshot_age_seconds": "30x60",
        "backup_timestamp_seconds": "0+60x60",
        "drift_alarms_total": "2x60",
        "recent_accuracy": "0.8x60",
        bucket("1.0"): "0+100x60",
        bucket("10.0"): "0+100x60",
        bucket("+Inf"): "0+100x60",
    }
    faults = {
        "": {},
        "Stalled": {"healthy": "0x60"},
        "Troubled": {"troubled": "0x57 1x2"},
        "NotReady": {"ready": "0x60"},
        "FallingBehind": {"lag_messages": "0+1000x60"},
        "SlowAnswers": {bucket("1.0"): "0+50x60"},
        "RefusingRequests": {'http_refused_total{instance="i",status="429"}': "0+9x60"},
        "ManyBadRecords": {"rejected_total": "0+50x60"},
        "SnapshotFailing": {"snapshot_failing": "1x60"},
        "SnapshotOld": {"snapshot_age_seconds": "0+60x60"},
        "BackupBehind": {"backup_timestamp_seconds": "-9000x60"},
        "Drift": {"drift_alarms_total": "2x50 3x9"},
        "AccuracyFell": {"recent_accuracy": "0.8x25 0.3x34"},
    }
    tests = []
    for alert, change in faults.items():
        series = [
            {"series": f"streamtext_{name}" + '{instance="i"}' * ("{" not in name), "values": each}
            for name, each in (well | change).items()
        ]
        firing = [{"labels": f'{{alertname="Streamtext{alert}"}}', "value": 1}] if alert else []
        query = 'count by (alertname) (ALERTS{alertstate="firing"})'
        check = {"expr": query, "eval_time": "60m", "exp_samples": firing}
        tests.append({"interval": "1m", "input_series": series, "promql_expr_test": [check]})
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": tests}))
    promtool("test", "rules", tmp_path / "test.yml")


async def test_history_has_each_seconds_own_mix_and_stays_bounded():
    texts, labels = made_up(300, labels=range(200))
    engine = Engine(NaiveBayes())
    engine.model.learn_many(texts, labels)
    history = History(Direct(engine))
    for count in (300, 5):
        await engine.predict_many(texts[:count])
        history.add_point()
        mix = history.after(0)[-1]["mix"]
        assert sum(answers for _, answers in mix) == count and len(mix) <= 101
    for _ in range(700):
        history.add_point()
    assert len(history.after(0)) == 600
