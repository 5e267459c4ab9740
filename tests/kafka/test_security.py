import asyncio
import os
import pickle
import shutil
import ssl
import subprocess
from dataclasses import replace

import pytest
import stand_ins
import support
from brokers import free_port
from confluent_kafka import admin
from serving import Rig, examples, logs, requests, terminate
from stand_ins import TokenEndpoint, unsigned_token

from streamtext import ConfigError, SourceError
from streamtext.kafka import Cluster, topics
from streamtext.kafka.registry.client import Registry
from streamtext.kafka.writer import Writer

pytestmark = pytest.mark.compiled_only

PASSWORD = "correct-horse-7"
KEY_PASSWORD = "battery-staple-9"
LOGIN = "org.apache.kafka.common.security"
OAUTH = f'{LOGIN}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="b";'


def certify(folder):
    """Two authorities, and by the first a certificate for the broker and one for a client."""

    def openssl(line):
        subprocess.run(["openssl", *line.split()], cwd=folder, check=True, capture_output=True)

    new = "req -x509 -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
    for name in ("ca", "other"):
        openssl(f"{new} -nodes -subj /CN={name} -keyout {name}.key -out {name}.pem")
    for name, lock in (("broker", "-nodes"), ("client", f"-passout pass:{KEY_PASSWORD}")):
        openssl(
            f"{new} {lock} -subj /CN={name} -keyout {name}.key -out {name}.pem -CA ca.pem "
            "-CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        )
    both = (folder / "broker.key").read_text() + (folder / "broker.pem").read_text()
    (folder / "store.pem").write_text(both)


@pytest.fixture(scope="module")
def secure(new_broker, tmp_path_factory):
    """Set up as a company's might be: with logins, rights, and a least session timeout."""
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
        "listener.name.sasl.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,OAUTHBEARER",
        "listener.name.sasl.oauthbearer.sasl.jaas.config": OAUTH,
        "listener.name.sasl.oauthbearer.connections.max.reauth.ms": 600_000,
        "group.min.session.timeout.ms": 10_000,
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:app;User:CN=client",
        "listener.name.both.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        "num.network.threads": 1,
    }
    for name, bits in (("sasl", 256), ("both", 512)):
        plain = f'{LOGIN}.plain.PlainLoginModule required user_app="{PASSWORD}" user_few="x";'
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


@pytest.fixture
def strict_python(secure, monkeypatch):
    """The default of Python 3.13, which refuses the tests' plain authority."""

    def strict(**options):
        context = usual(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    usual = ssl.create_default_context
    monkeypatch.setattr(ssl, "create_default_context", strict)


async def test_a_plain_authority_is_trusted_where_python_is_strict(secure, strict_python):
    cluster = replace(secure.clusters["tls"])
    usual = ssl.create_default_context(cafile=cluster.tls_ca)
    with pytest.raises(ssl.SSLCertVerificationError, match="key usage"):
        await asyncio.open_connection(*cluster.brokers.split(":"), ssl=usual)
    assert await topics.describe(cluster, await secure.create())
    served = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    served.load_cert_chain(secure.files / "store.pem")
    with stand_ins.Registry(tls=served) as registry, TokenEndpoint(tls=served) as endpoint:
        assert await Registry(replace(cluster, schema_registry=registry.url)).find(1) is None
        login = {"sasl_username": "a", "sasl_password": "b", "oauth_token_url": endpoint.url}
        assert await replace(cluster, sasl_mechanism="OAUTHBEARER", **login).tokens.get()


def oauth(secure, **settings):
    return Cluster(secure.clusters["scram-256"].brokers, sasl_mechanism="OAUTHBEARER", **settings)


async def test_tokens_by_client_credentials_are_renewed_as_they_expire(secure, tmp_path, caplog):
    caplog.set_level("DEBUG", "streamtext")
    rig = await Rig.on(secure, tmp_path)
    with TokenEndpoint(life_s=2, login=("app", PASSWORD)) as endpoint:
        login = {"sasl_username": "app", "sasl_password": PASSWORD, "oauth_scope": "kafka"}
        cluster = oauth(secure, oauth_token_url=endpoint.url, **login)
        endpoint.down = True
        async with rig.running(False, cluster=cluster) as service:
            await service.until(lambda: "cannot get a token" in str(service.troubles()))
            endpoint.down = False
            await service.until(lambda: service.ready)
            await asyncio.sleep(2)  # the broker hangs up on each connection whose token has expired
            await secure.send(rig.requests, requests(1))
            await rig.answers(1)
        with pytest.raises(ConfigError, match="refuses a token") as caught:
            await topics.describe(replace(cluster, sasl_password="wrong-secret"), "any")
    assert endpoint.forms[1] == {"grant_type": ["client_credentials"], "scope": ["kafka"]}
    assert PASSWORD not in caplog.text and "wrong-secret" not in str(caught.value)


async def test_a_token_function_logs_in_and_a_bad_token_is_named(secure, tmp_path):
    async def later():
        return unsigned_token()

    topic = await secure.create()
    for function in (later, lambda: (unsigned_token(), 900_000)):
        cluster = oauth(secure, oauth_token_function=function, oauth_extensions={"pool": "a"})
        assert await topics.describe(cluster, topic)
    with pytest.raises(ConfigError, match="refuses the token"):
        await topics.describe(
            oauth(secure, oauth_token_function=lambda: unsigned_token(life_s=-9)), topic
        )
    file = support.write_examples(tmp_path / "posts.jsonl", *support.made_up(3))
    login = ["--brokers", cluster.brokers, "--sasl-mechanism", "oauthbearer"]
    login += ["--oauth-token-function", "stand_ins:unsigned_token"]
    support.run("publish", file, "--topic", topic, *login, cwd=os.path.dirname(support.__file__))
    assert len(await secure.read(topic)) == 3


async def test_the_least_rights_are_enough_and_batches_shrink_to_a_limit_unseen(secure, tmp_path):
    rig = await Rig.on(secure, tmp_path)
    await secure.create(2, rig.replies, max_message_bytes=16384)
    small = await secure.create(1, max_message_bytes=16384)
    rights = [("TOPIC", rig.train, "READ"), ("TOPIC", rig.requests, "READ")]
    rights += [("TOPIC", rig.replies, "WRITE"), ("TOPIC", small, "WRITE")]
    rights += [("GROUP", rig.group, "READ"), ("GROUP", f"{rig.group}.training", "READ")]
    client = admin.AdminClient({"bootstrap.servers": secure.address})
    acls = [
        admin.AclBinding(kind, name, "LITERAL", "User:few", "*", to, "ALLOW")
        for kind, name, to in rights
    ]
    for granted in client.create_acls(acls).values():
        granted.result()
    cluster = replace(secure.clusters["plain"], sasl_username="few", sasl_password="x")
    await secure.send(rig.train, examples(20))
    await secure.send(rig.requests, requests(2000))
    async with rig.running(cluster=cluster):
        # A refusal may make the service answer again, so the replies cannot be counted.
        async with asyncio.timeout(90):
            while {reply["id"] for reply in await rig.answers(2000)} != set(range(2000)):
                await asyncio.sleep(0.1)
            await secure.send(rig.requests, [{"id": "x" * 20_000, "text": "hi"}])
            while not any("bytes that" in each.get("error", "") for each in await rig.answers(0)):
                await asyncio.sleep(0.1)
    async with Writer(cluster, small, None) as writer:
        outgoing, values = await writer.outgoing(), [b"%100d" % n for n in range(1001)]
        outgoing.add(0, [(None, value, ()) for value in values])
        await writer.deliver(outgoing)
    assert [record.value for record in await secure.read(small)] == values
