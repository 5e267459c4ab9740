import random
import re
import unicodedata

import pytest

from streamtext import Features
from streamtext.text.tokenize.tokenizer import Tokenizer


def tokens(text, preset="social", **changes):
    return Tokenizer(Features.preset(preset, **changes)).tokens_of(text)


@pytest.mark.parametrize("preset", ["words", "social"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("यह फिल्म अच्छी है", "यह फिल्म अच्छी है"),
        ("这家店很好吃", "这 家 店 很 好 吃"),
        ("すごいラーメン", "す ご い ラ ー メ ン"),
        ("ดีมาก", "ดี ม า ก"),
        ("iPhone手机", "iphone 手 机"),
        ("정말 좋아요", "정말 좋아요"),
        ("ΟΔΟΣ οδος Привет", "οδοσ οδοσ привет"),
        ("finally😍😍", "finally 😍 😍"),
        ("👍🏽 ❤️ 🇫🇷🇩🇪", "👍 ❤ 🇫🇷 🇩🇪"),
        ("ok no can't can’t 'tis dogs'", "ok no can't can't tis dogs"),
        ("good\nfilm\r\n\tnow\u00a0then", "good film now then"),
        ("ＦＵＬＬ 𝐛𝐨𝐥𝐝 soft\u00adly", "full bold softly"),
        ("nul\0half\ud800pair", "nul half pair"),
        ("ninechars tenletters internationalization", "ninechars tenletters internationalization"),
        ("caf&eacute; it&#39;s it\\u2019s \\ud83d\\ude00", "café it's it's 😀"),
        ("", ""),
        ("ب\ufe71", "ب\u064b"),
        ("<style>p{color:red}</style><!-- a > b --><p>hello</p>", "hello"),
        ('<!DOCTYPE html><SCRIPT src=x>if(a<b){}</SCRIPT><x-y title="a>b">hi</x-y>', "hi"),
        (r"great\nservice\r\nnow\tthen", "great service now then"),
        ("Straße STRASSE ﬁne ǅ İstanbul ㎏ ｶﾞ", "strasse strasse fine dž istanbul kg ガ"),
        ("ㅠㅠㅠㅠ 좋아ㅠㅠ ㅋㅋㅋㅎ", "ㅠㅠ 좋아 ㅠㅠ ㅋㅋ ㅎ"),
        ("😮\u200d💨🏳\ufe0f\u200d🌈 👩🏽\u200d💻\u200d a", "😮\u200d💨 🏳\u200d🌈 👩\u200d💻 a"),
        ("wow‼\ufe0f Acme™ 1\ufe0f\u20e3#\ufe0f\u20e3", "wow ‼ acme ™ 1\u20e3 #\u20e3"),
        ("\x1b[1;31mERROR\x1b[0m disk \\033[32mfull\\u001b[m", "error disk full"),
    ],
)
def test_words_in_any_script(preset, text, expected):
    assert tokens(text, preset) == expected.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sad :( happy :-))) <3 :D ^_^", "sad :( happy :) <3 :d ^_^"),
        ("@Some_One hi a@b", "<user> hi a @ b"),
        ("#Big_Day C#", "#big_day c #"),
        ("see https://t.co/x?a=1 or www.example.org now", "see <link> or <link> now"),
        ("http is fine", "http is fine"),
        ("sooooo GOOOood 1000", "soo good 1000"),
        ("what!!!! at 10:30", "what !! at 10 : 30"),
        ("好，不好！", "好 , 不 好 !"),
        ("</3 لماذا؟ ¿qué? ठीक। so…", "</3 لماذا ? ? qué ? ठीक . so .."),
        ("#東京 @JetBlue's #Sunday’s", "#東京 東 京 <user> #sunday"),
        ("£5 €5 $5", "£ 5 € 5 $ 5"),
        ("fish &amp; chips &amp;lt;3", "fish & chips <3"),
    ],
)
def test_social_tokens(text, expected):
    assert tokens(text) == expected.split()


@pytest.mark.parametrize("text", ["café Ångström", "한국어 좋아요", "Tiếng Việt", "क़िला", "がぎ"])
def test_composed_and_decomposed_are_alike(text):
    assert tokens(unicodedata.normalize("NFD", text)) == tokens(unicodedata.normalize("NFC", text))


def test_markup_reads_as_its_plain_text():
    post = (
        '<p>Hi <span class="h-card"><a href="https://x.example/@al" class="u-url mention">@<span>al'
        '</span></a></span>, love <a href="https://x.example/tags/art" rel="tag">#<span>art</span>'
        '</a><br />see <a href="https://e.example/a"><span class="invisible">https://</span>'
        "<span>e.example/a</span></a></p><p>bye</p>"
    )
    assert tokens(post) == tokens("Hi @al, love #art see https://e.example/a bye")


def test_what_only_looks_like_markup_stays():
    assert tokens("a<b and c>d <joe@example> AT&T", "words") == [
        *["a", "b", "and", "c", "d", "joe", "example", "at", "t"]
    ]
    assert tokens("<p>x&amp;", "words", markup=False) == ["p", "x", "amp"]


@pytest.mark.parametrize(
    "text",
    [
        "if x<a and y=2 then z>3",
        'if x<b and y="2" then z>3',
        r"C:\users\u1234\notes",
        r"D:\new\table c:\Program Files\notes",
        r"see src\utils\new.py or \\server\reports\today",
    ],
)
def test_comparisons_and_paths_keep_every_word(text):
    assert tokens(text, "words") == re.findall(r"\w+", text.lower())


@pytest.mark.compiled_only
def test_letters_fold_by_unicodes_rules():
    tokenizer = Tokenizer(Features())
    for letter in filter(str.isalpha, map(chr, range(0x20000))):
        form = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", letter).casefold())
        if form != letter and letter != "ℹ" and "HANGUL" not in unicodedata.name(letter):
            assert tokenizer.tokens_of(letter) == tokenizer.tokens_of(form), ascii(letter)


def test_markup_reads_the_same_the_second_time():
    pieces = ["&amp;", "&amp;amp;", "&amp;lt;", "&lt;", "</a>", "<br>", "\\u002c", "\\ud83d", "x"]
    pieces += ["\\ude00", "<a>", "<a/>", " ", "3", "&", "<", "\\"]
    chance = random.Random(1)
    texts = ["".join(chance.choices(pieces, k=4)) for _ in range(500)]
    first = [tokens(text) for text in texts]
    assert [tokens(text) for text in texts] == first


def test_ascii_words_match_a_regular_expression():
    chance = random.Random(0)
    tokenizer = Tokenizer(Features())
    for _ in range(500):
        text = "".join(chance.choices("abcXYZabcXYZ019' .,-_\n", k=chance.randrange(80)))
        assert tokenizer.tokens_of(text) == re.findall(
            r"[a-z0-9]+(?:'[a-z][a-z0-9]*)*", text.lower()
        )


def test_case_can_be_kept():
    assert tokens("Apple ÉTÉ", "words", case="keep") == ["Apple", "ÉTÉ"]


def test_a_custom_tokenizer_is_taken_at_its_word():
    assert tokens("New York|É|", tokenizer=lambda text: text.split("|")) == ["New␣York", "É"]
