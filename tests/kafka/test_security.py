import asyncio
import os
import pickle
import shutil
import subprocess
from dataclasses import replace

import pytest
import support
from brokers import free_port
from serving import Rig, examples, logs, requests, terminate

from streamtext import ConfigError, SourceError
from streamtext.kafka import Cluster, topics

pytestmark = pytest.mark.compiled_only

PASSWORD = "correct-horse-7"
KEY_PASSWORD = "battery-staple-9"
LOGIN = "org.apache.kafka.common.security"


def certify(folder):
    """Two authorities, and by the first a certificate for the broker and one for a client."""

    def openssl(line):
        subprocess.run(["openssl", *line.split()], cwd=folder, check=True, capture_output=True)

    new = "req -x509 -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
    for name in ("ca", "other"):
        usage = "-addext keyUsage=critical,keyCertSign"
        openssl(f"{new} -nodes -subj /CN={name} {usage} -keyout {name}.key -out {name}.pem")
    for name, lock in (("broker", "-nodes"), ("client", f"-passout pass:{KEY_PASSWORD}")):
        openssl(
            f"{new} {lock} -subj /CN={name} -keyout {name}.key -out {name}.pem -CA ca.pem "
            "-CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        )
    both = (folder / "broker.key").read_text() + (folder / "broker.pem").read_text()
    (folder / "store.pem").write_text(both)


@pytest.fixture(scope="module")
def secure(new_broker, tmp_path_factory):
    if not shutil.which("openssl"):
        support.lacking("making certificates needs openssl")
    folder = tmp_path_factory.mktemp("tls")
    certify(folder)
    kinds = {"TLS": "SSL", "MUTUAL": "SSL", "SASL": "SASL_PLAINTEXT", "BOTH": "SASL_SSL"}
    addresses = {name: f"127.0.0.1:{free_port()}" for name in kinds}
    kinds |= {"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT"}
    settings = {
        "listeners": ",".join(f"{name}://{address}" for name, address in addresses.items()),
        "listener.security.protocol.map": ",".join(map(":".join, kinds.items())),
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "store.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.pem",
        "listener.name.mutual.ssl.client.auth": "required",
        "listener.name.sasl.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256",
        "listener.name.both.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        "num.network.threads": 1,
    }
    for name, bits in (("sasl", 256), ("both", 512)):
        plain = f'{LOGIN}.plain.PlainLoginModule required user_app="{PASSWORD}";'
        settings[f"listener.name.{name}.plain.sasl.jaas.config"] = plain
        scram = f"{LOGIN}.scram.ScramLoginModule required;"
        settings[f"listener.name.{name}.scram-sha-{bits}.sasl.jaas.config"] = scram
    (folder / "more").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    user = f"name=app,password={PASSWORD}"
    with new_broker(KAFKA_PROPERTIES=str(folder / "more"), KAFKA_SCRAM_USER=user) as broker:
        ca = {"tls_ca": str(folder / "ca.pem")}
        own = {"tls_cert": str(folder / "client.pem"), "tls_key": str(folder / "client.key")}
        login = {"sasl_username": "app", "sasl_password": PASSWORD}
        broker.files = folder
        broker.clusters = {
            "tls": Cluster(addresses["TLS"], **ca),
            "mutual": Cluster(addresses["MUTUAL"], **ca, **own, tls_key_password=KEY_PASSWORD),
            "plain": Cluster(addresses["BOTH"], **ca, sasl_mechanism="PLAIN", **login),
            "scram-256": Cluster(addresses["SASL"], sasl_mechanism="SCRAM-SHA-256", **login),
            "scram-512": Cluster(addresses["BOTH"], **ca, sasl_mechanism="SCRAM-SHA-512", **login),
        }
        yield broker


@pytest.mark.parametrize("kind", ["tls", "mutual", "plain", "scram-256", "scram-512"])
async def test_the_service_learns_and_answers_and_shows_no_secret(secure, kind, tmp_path, caplog):
    caplog.set_level("DEBUG", "streamtext")
    caplog.set_level("INFO", "aiokafka")
    rig = await Rig.on(secure, tmp_path)
    await secure.send(rig.train, examples(20))
    await secure.send(rig.requests, requests(1))
    cluster = secure.clusters[kind]
    async with rig.running(cluster=cluster):
        assert (await rig.answers(1))[0]["examples"] == 20
    shown = caplog.text + repr(cluster) + rig.path.read_text()
    assert PASSWORD not in shown and KEY_PASSWORD not in shown
    assert pickle.loads(pickle.dumps(cluster)) == cluster  # for `learn --jobs`


@pytest.mark.parametrize(
    ("kind", "change", "error", "message"),
    [
        ("plain", {"sasl_password": "wrong-secret"}, ConfigError, "refuses the SASL login"),
        ("scram-512", {"sasl_password": "wrong-secret"}, ConfigError, "refuses the SASL login"),
        ("scram-512", {"sasl_mechanism": "SCRAM-SHA-256"}, ConfigError, "does not offer SASL"),
        ("tls", {"tls_ca": "other.pem"}, ConfigError, "is not trusted"),
        ("tls", {"tls_ca": None, "tls": True}, ConfigError, "is not trusted"),
        ("tls", {"tls_ca": "ca.key"}, ConfigError, "cannot load the TLS authority"),
        ("mutual", {"tls_key_password": "wrong-secret"}, ConfigError, "needs its password"),
        ("mutual", {"tls_key_password": None}, ConfigError, "needs its password"),
        ("mutual", {"tls_cert": None, "tls_key": None}, SourceError, "client certificate"),
        ("tls", {"tls_ca": None}, SourceError, "other TLS or SASL"),
    ],
)
async def test_a_wrong_setting_is_named(secure, kind, change, error, message, monkeypatch):
    monkeypatch.chdir(secure.files)
    with pytest.raises(error, match=message) as caught:
        await topics.describe(replace(secure.clusters[kind], **change), "any")
    assert "wrong-secret" not in str(caught.value)


async def test_a_listener_that_wants_a_login_or_no_tls_is_named(secure):
    without_login = Cluster(secure.clusters["scram-256"].brokers)
    for cluster in (without_login, Cluster(secure.address, tls=True)):
        with pytest.raises(SourceError, match="other TLS or SASL"):
            await topics.describe(cluster, "any")


async def test_commands_take_the_password_from_a_file_or_the_environment(secure, tmp_path):
    rig = await Rig.on(secure, tmp_path)
    cluster = secure.clusters["scram-512"]
    login = ["--brokers", cluster.brokers, "--tls-ca", cluster.tls_ca, "--sasl-username", "app"]
    login += ["--sasl-mechanism", "scram-sha-512"]
    (tmp_path / "password").write_text(f"{PASSWORD}\r\n")
    file = support.write_examples(tmp_path / "posts.jsonl", *support.made_up(10))
    publish = ["publish", file, "--topic", rig.train, "--sasl-password-file", tmp_path / "password"]
    await asyncio.to_thread(support.run, *publish, *login)
    with rig.process(*login, env=os.environ | {"STREAMTEXT_SASL_PASSWORD": PASSWORD}) as process:
        await logs(process, "ready, with 10")
        await terminate(process)
    wrong = os.environ | {"STREAMTEXT_SASL_PASSWORD": "wrong-secret"}
    refused = support.run(*rig.arguments(*login), env=wrong, status=2).stderr
    assert "refuses the SASL login" in refused
    assert PASSWORD not in process.log() and "wrong-secret" not in refused
