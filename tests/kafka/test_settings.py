import pytest

from streamtext import ConfigError, NaiveBayes
from streamtext.kafka import Cluster, Topics
from streamtext.service import Service
from streamtext.web import WebSettings


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Cluster(""), "expected HOST:PORT"),
        (lambda: Cluster("kafka://a:9092"), "expected HOST:PORT"),
        (lambda: Cluster("a:99999"), "expected HOST:PORT"),
        (lambda: Cluster("me:secret@a:9092"), "an address with a login"),
        (lambda: Cluster("a", sasl_username="me", sasl_password="secret"), "--sasl-mechanism"),
        (lambda: Cluster("a", sasl_mechanism="PLAIN", sasl_username="me"), "a password in"),
        (lambda: Cluster("a", tls_key="key.pem"), "needs its certificate"),
        (lambda: Topics(train="two words"), "cannot be a topic's name"),
        (lambda: Topics(requests="q", replies="q"), "q is an output"),
        (lambda: Topics(train="t", dead_letters="t"), "t is an output"),
        (lambda: Topics(group=" "), "group is empty"),
        (lambda: Service(NaiveBayes(), snapshot="m"), "needs Kafka"),
        (
            lambda: Service(
                NaiveBayes(), snapshot="m", web=WebSettings("127.0.0.1:0"), topics=Topics("t")
            ),
            "need Kafka's address",
        ),
    ],
)
def test_a_wrong_setting_is_named_before_anything_starts(make, message):
    with pytest.raises(ConfigError, match=message) as caught:
        make()
    assert "secret" not in str(caught.value)


def test_brokers_may_have_spaces_and_any_kind_of_host():
    assert Cluster("a.example:9092, [::1]:9093,b").addresses == [
        "a.example:9092",
        "[::1]:9093",
        "b",
    ]


def test_services_with_different_reply_topics_do_not_share_a_group_by_default():
    assert Topics(replies="a").group_name != Topics(replies="b").group_name
    assert Topics(replies="a", group="g").group_name == "g"
