"""Which cluster to talk to, how to log in, and which topics to use."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

from streamtext.errors import ConfigError

if TYPE_CHECKING:
    import ssl

    from streamtext.kafka.oauth import Tokens

MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER")

_ADDRESS = re.compile(r"(?:[\w.-]+|\[[0-9a-fA-F:.]+\])(?::([0-9]{1,5}))?")
_URL = re.compile(r"https?://[^\s/@?#]+(/[^\s@#]*)?")
_TOPIC = re.compile(r"(?!\.\.?$)[A-Za-z0-9._-]{1,249}")


def check_topic(name: str) -> None:
    if not _TOPIC.fullmatch(name):
        raise ConfigError(
            f"{name!r} cannot be a topic's name; expected up to 249 letters, digits and . _ -"
        )


def _check_url(option: str, url: str) -> None:
    if not _URL.fullmatch(url):  # not shown, since it may hold a password
        raise ConfigError(f"{option} must be an http or https address, with no login in it")


@dataclass(frozen=True)
class Cluster:
    """`brokers` is HOST:PORT, or several with commas. Any TLS file turns `tls` on.

    tls_ca: the PEM file of the authority that signed the brokers; else the system's are trusted.
    tls_cert, tls_key: this client's own PEM files, for mutual TLS.
    oauth_token_url: where OAUTHBEARER gets tokens, as the client `sasl_username`, whose secret is
        `sasl_password`. Or else `oauth_token_function`, plain or async, gives one for each login.
    oauth_extensions: SASL extensions that go with the token.
    schema_registry: its URL, or several with commas. It has the schemas that messages name.
    """

    brokers: str
    tls: bool = False
    tls_ca: str | None = None
    tls_cert: str | None = None
    tls_key: str | None = None
    tls_key_password: str | None = field(default=None, repr=False)
    sasl_mechanism: str | None = None
    sasl_username: str | None = None
    sasl_password: str | None = field(default=None, repr=False)
    oauth_token_url: str | None = None
    oauth_scope: str | None = None
    oauth_token_function: Callable[[], Any] | None = field(default=None, repr=False)
    oauth_extensions: Mapping[str, str] = field(default_factory=dict, hash=False)
    schema_registry: str | None = None
    schema_registry_username: str | None = None
    schema_registry_password: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for address in self.addresses:
            found = _ADDRESS.fullmatch(address)
            if not found or int(found[1] or 0) > 65535:
                shown = "an address with a login" if "@" in address else repr(address)
                raise ConfigError(f"brokers has {shown}; expected HOST:PORT,HOST:PORT")
        if self.tls_key and not self.tls_cert:
            raise ConfigError("a TLS key needs its certificate too (--tls-cert)")
        self._check_oauth()
        self._check_registry()
        if self.sasl_mechanism or self.sasl_username or self.sasl_password:
            # No default: PLAIN would hand the password to a cluster that was set up for SCRAM.
            if self.sasl_mechanism not in MECHANISMS:
                raise ConfigError(f"SASL needs --sasl-mechanism: one of {', '.join(MECHANISMS)}")
            if not (self.oauth_token_function or (self.sasl_username and self.sasl_password)):
                raise ConfigError(
                    "SASL needs --sasl-username, and a password in STREAMTEXT_SASL_PASSWORD "
                    "or --sasl-password-file"
                )

    def _check_registry(self) -> None:
        if self.schema_registry is None:
            return
        for url in self.schema_registry.split(","):
            _check_url("--schema-registry", url.strip())
        if bool(self.schema_registry_username) != bool(self.schema_registry_password):
            raise ConfigError(
                "the registry's login needs --schema-registry-username, and a password in "
                "STREAMTEXT_SCHEMA_REGISTRY_PASSWORD or --schema-registry-password-file"
            )

    def _check_oauth(self) -> None:
        url, function = self.oauth_token_url, self.oauth_token_function
        if self.sasl_mechanism != "OAUTHBEARER":
            if url or function or self.oauth_scope or self.oauth_extensions:
                raise ConfigError("the OAuth options need --sasl-mechanism OAUTHBEARER")
        elif bool(url) == bool(function):
            raise ConfigError(
                "OAUTHBEARER needs either --oauth-token-url or --oauth-token-function"
            )
        elif url:
            _check_url("--oauth-token-url", url)

    @property
    def addresses(self) -> list[str]:
        return [address.strip() for address in self.brokers.split(",")]

    @cached_property
    def security(self) -> dict[str, Any]:
        """The arguments that every aiokafka connection takes."""
        context = (
            self.tls_context(not self.tls_ca) if self.tls or self.tls_ca or self.tls_cert else None
        )
        transport = "SSL" if context else "PLAINTEXT"
        return {
            "security_protocol": f"SASL_{transport}" if self.sasl_mechanism else transport,
            "ssl_context": context,
            "sasl_mechanism": self.sasl_mechanism or "PLAIN",
            "sasl_plain_username": self.sasl_username,
            "sasl_plain_password": self.sasl_password,
        }

    @cached_property
    def tokens(self) -> "Tokens":
        from streamtext.kafka.oauth import Tokens

        return Tokens(self)

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def tls_context(self, trust_system: bool) -> "ssl.SSLContext":
        import ssl  # slow to load, and every `learn` loads this module

        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if trust_system:
            context.load_default_certs()
        self.configure_tls(context)
        return context

    def configure_tls(self, context: "ssl.SSLContext") -> None:
        """Add the authority and this client's certificate."""
        import ssl

        try:
            if self.tls_ca:
                context.load_verify_locations(self.tls_ca)
        except OSError as error:
            raise ConfigError(f"cannot load the TLS authority {self.tls_ca}: {error}") from None
        # From Python 3.13 a default context refuses authorities that Kafka's other clients take.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # `tls_ca` need not be a root
        if self.tls_cert:
            try:
                # Given None, OpenSSL would stop to ask for the password on the terminal.
                context.load_cert_chain(self.tls_cert, self.tls_key, self.tls_key_password or "")
            except OSError as error:
                raise ConfigError(
                    f"cannot load the TLS certificate {self.tls_cert} with its key: {error}. "
                    "Both must be PEM; an encrypted key needs its password"
                ) from None


@dataclass(frozen=True)
class Topics:
    """A service's topics, and the consumer group in which its replicas share the requests.

    A missing reply topic is created. A missing input is waited for, since its name may be
    mistyped, unless it has its default name or `create` is set. `requests_from` is where a new
    group starts: at the `earliest` request, or after the `latest`.
    """

    train: str = "streamtext.examples"
    requests: str = "streamtext.requests"
    replies: str = "streamtext.replies"
    dead_letters: str | None = None
    group: str | None = None
    create: bool = False
    requests_from: str = "earliest"

    def __post_init__(self) -> None:
        names = [self.train, self.requests, self.replies]
        names += [] if self.dead_letters is None else [self.dead_letters]
        for name in names:
            check_topic(name)
        # One topic may hold both examples and requests, but reading one's own output never ends.
        for output in names[2:]:
            if names.count(output) > 1:
                raise ConfigError(f"{output} is an output, so it cannot have a second use")
        if self.requests_from not in ("earliest", "latest"):
            raise ConfigError(
                f"requests_from is {self.requests_from!r}; expected earliest or latest"
            )
        if not self.group_name.strip():
            raise ConfigError("the group is empty; expected a name")

    @property
    def group_name(self) -> str:
        """By default one for each reply topic, so that two models never take each other's work."""
        return f"{self.replies}.workers" if self.group is None else self.group

    def may_create(self, topic: str) -> bool:
        return self.create or topic in (Topics.train, Topics.requests)
