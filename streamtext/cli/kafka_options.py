"""The options that say which Kafka cluster to use. Passwords are never options themselves."""

import logging
import os
import pkgutil
from pathlib import Path
from typing import Any

import click

from streamtext.cli.options import bundle, option
from streamtext.errors import ConfigError
from streamtext.kafka.settings import MECHANISMS, Cluster

_FILE = click.Path(exists=True, dir_okay=False)


def secret(name: str, path: str | None) -> str | None:
    """From a file, or else STREAMTEXT_<NAME>: a command line is open to every user's `ps`."""
    if path is None:
        return os.environ.get(f"STREAMTEXT_{name}") or None
    try:
        return Path(path).read_text("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8") from None


def _function(_: object, __: object, name: str | None) -> Any:
    try:
        function = name and pkgutil.resolve_name(name)
    except (AttributeError, ImportError, ValueError) as error:
        raise click.BadParameter(f"{error}; expected MODULE:FUNCTION, on PYTHONPATH") from None
    if name and not callable(function):
        raise click.BadParameter(f"{name} is not a function")
    return function


def _pairs(_: object, __: object, given: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in given):
        raise click.BadParameter("expected NAME=VALUE")
    return dict(pair.split("=", 1) for pair in given)


def _cluster(
    brokers: str | None,
    sasl_password_file: str | None,
    tls_key_password_file: str | None,
    schema_registry_password_file: str | None = None,
    **values: Any,
) -> Cluster | None:
    if brokers is None:
        return None
    # It logs every retry, ten times a second. streamtext says what is wrong, once.
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    return Cluster(
        brokers,
        sasl_password=secret("SASL_PASSWORD", sasl_password_file),
        tls_key_password=secret("TLS_KEY_PASSWORD", tls_key_password_file),
        schema_registry_password=secret("SCHEMA_REGISTRY_PASSWORD", schema_registry_password_file),
        **values,
    )


_SECURITY = [
    option("--tls", is_flag=True, help="Use TLS, trusting the system's authorities."),
    option("--tls-ca", type=_FILE, help="Use TLS, trusting this authority."),
    option("--tls-cert", type=_FILE, help="This client's certificate, for mutual TLS."),
    option("--tls-key", type=_FILE, help="Its key."),
    option("--tls-key-password-file", type=_FILE, help="Or set STREAMTEXT_TLS_KEY_PASSWORD."),
    option("--sasl-mechanism", type=click.Choice(MECHANISMS, case_sensitive=False)),
    option("--sasl-username", help="For OAUTHBEARER, the client's id."),
    option("--sasl-password-file", type=_FILE, help="Or set STREAMTEXT_SASL_PASSWORD."),
    option("--oauth-token-url", metavar="URL", help="Get tokens here, by client credentials."),
    option("--oauth-scope", help="The scope to ask for there."),
    option(
        "--oauth-token-function", callback=_function, metavar="MODULE:NAME", help="Or call this."
    ),
    option(
        "--oauth-extension",
        "oauth_extensions",
        multiple=True,
        callback=_pairs,
        metavar="NAME=VALUE",
        help="Sent with each token.",
    ),
]
_REGISTRY = [
    option("--schema-registry", metavar="URL", help="Read Avro, Protobuf and JSON by its schemas."),
    option("--schema-registry-username"),
    option(
        "--schema-registry-password-file",
        type=_FILE,
        help="Or set STREAMTEXT_SCHEMA_REGISTRY_PASSWORD.",
    ),
]


def _brokers(required: bool) -> Any:
    return option("--brokers", required=required, metavar="HOST:PORT,..", help="Kafka's address.")


cluster = bundle("cluster", _cluster, [_brokers(False), *_SECURITY, *_REGISTRY])
"""A `Cluster`, or None without --brokers."""
required_cluster = bundle("cluster", _cluster, [_brokers(True), *_SECURITY])
"""For a command that only writes JSON, and so needs no registry."""
