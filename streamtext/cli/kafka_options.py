"""The options that say which Kafka cluster to use. Passwords are never options themselves."""

import logging
import os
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


def _cluster(
    brokers: str | None,
    sasl_password_file: str | None,
    tls_key_password_file: str | None,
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
        **values,
    )


_SECURITY = [
    option("--tls", is_flag=True, help="Use TLS, trusting the system's authorities."),
    option("--tls-ca", type=_FILE, help="Use TLS, trusting this authority."),
    option("--tls-cert", type=_FILE, help="This client's certificate, for mutual TLS."),
    option("--tls-key", type=_FILE, help="Its key."),
    option("--tls-key-password-file", type=_FILE, help="Or set STREAMTEXT_TLS_KEY_PASSWORD."),
    option("--sasl-mechanism", type=click.Choice(MECHANISMS, case_sensitive=False)),
    option("--sasl-username"),
    option("--sasl-password-file", type=_FILE, help="Or set STREAMTEXT_SASL_PASSWORD."),
]


def _brokers(required: bool) -> Any:
    return option("--brokers", required=required, metavar="HOST:PORT,..", help="Kafka's address.")


cluster = bundle("cluster", _cluster, [_brokers(False), *_SECURITY])
"""A `Cluster`, or None without --brokers."""
required_cluster = bundle("cluster", _cluster, [_brokers(True), *_SECURITY])
