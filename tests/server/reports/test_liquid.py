"""The expected texts, but for the added filters, are what LiquidJS 10 prints."""

import liquid
import pytest
from liquid.exceptions import LiquidError

from thespider.server.reports.rendering.liquid.engine import parse, render
from thespider.server.reports.rendering.liquid.errors import explain

VARIABLES = {
    "generated_date": "2026-06-30",
    "locale": "en",
    "text": "<a> & \"b\" 'c'",
    "nothing": None,
    "list": [3, 1, 2],
    "rows": [{"n": 2, "kind": "x"}, {"n": "1.5", "kind": 1}, {"n": "many", "kind": "x"}, {"n": 0}],
}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{{ text }}", "&lt;a&gt; &amp; &#34;b&#34; &#39;c&#39;"),
        (
            "{{ text | raw }}|{{ '<' | raw | upcase }}|{{ '<' | escape }}|{% echo '<' %}",
            "<a> & \"b\" 'c'|&lt;|&amp;lt;|&lt;",
        ),
        ("{% capture x %}{{ '<' }}{% endcapture %}{{ x }}", "&amp;lt;"),
        ("{{ unknown.thing }}{{ text.__class__ }}{{ text.upper }}{{ rows[0].keys }}{{ now }}", ""),
        (
            "{{ list }} {{ (1..3) }} {{ rows[0] }} {{ true }} {{ list.size }}{{ list.last }}",
            "312 123 [object Object] true 32",
        ),
        (
            "{{ 7 | divided_by: 2 }} {{ 8 | divided_by: 2 }} {{ 1.5 | times: 2 }} {{ 1 | divided_by: 0 }}",
            "3.5 4 3 Infinity",
        ),
        (
            "{{ 2.5 | round }} {{ 1.005 | round: 2 }} {{ 1 | divided_by: 100000 }} {{ 'x' | plus: 1 }}",
            "3 1.01 0.00001 1",
        ),
        ("{% if 0 and '' %}a{% endif %}{% if nothing or unknown or false %}b{% endif %}", "a"),
        ("{% if nothing == blank %}a{% endif %}{% if '12' > 3 %}b{% endif %}{% if text > 3 %}c{% endif %}", "ab"),
        ("{% if not true or true %}a{% endif %}{% if 7 contains 7 %}b{% endif %}", "a"),
        ("{% for n in list %} {% endfor %}{% for n in list limit: 0 %}{{ n }}{% else %}none{% endfor %}", "   none"),
        ("{% for n in list %}{{ forloop.index }}{% cycle 'a', 'b' %}{% endfor %}", "1a2b3a"),
        ("{{ list | sort | join: '\\n' }}", "1\n2\n3"),
        ("{{ rows | where: 'n' | size }} {{ rows | where_exp: 'row', 'row.n > 1' | map: 'n' | join }}", "4 2 1.5"),
        ("{{ '2026-06-01T23:00:00.000Z' | date: '%b %-d%q %H:%M', 'Asia/Tokyo' }}", "Jun 2nd 08:00"),
        ("{% assign many = list.size > 2 %}{{ many }} {{ nothing or list contains 7 | upcase }}", "true FALSE"),
        ("{% if rows | has: 'n', 2 %}a{% endif %}{% unless nothing | first %}b{% endunless %}", "ab"),
        ("{{ 'it\\'s' | raw }} {{ 'a\\\\' }}", "it's a\\"),
        (
            "{% assign limit = 2 %}{% assign reversed = list | reverse %}{{ rows[0].in }}"
            "{% for n in reversed limit: limit %}{{ n }}{% endfor %}{% for n in reversed offset: continue %}{{ n }}"
            "{% endfor %}{% for n in list reversed %}{{ n }}{% endfor %}",
            "213213",
        ),
        ("{{ list | push: list | join: '-' }} {{ rows[0] | size }} {{ 'abc' | slice: -9, 2 }}", "3-1-2-3,1,2 2 "),
        ("{% cycle text, 'b' %} {% cycle 2.0, 3 %}", "&lt;a&gt; &amp; &#34;b&#34; &#39;c&#39; 2"),
        ("{{ rows | where: 'kind', blank | size }} {{ rows | reject: 'kind', empty | size }}", "1 4"),
        ("{% unless list %}a{% elsif rows | has: 'n' %}b{% else %}c{% endunless %}", "b"),
        ("{% if nothing %}a{% else if nothing %}b{% endif %}", "b"),
        ("{% if 1 == true %}a{% endif %}{% if ' ' == blank and ' ' != empty %}b{% endif %}", "b"),
        ("{{ false and false or true }} {{ list contains 7 == false }}", "false true"),
        ("{% case 'a\\'b' %}{% when blank %}a{% when \"a'b\" %}b{% endcase %}", "b"),
        ("{% liquid\n  # it's a note\n  assign limit = 1\n\n  echo limit > 0\n  echo '\\t'\n%}", "true\t"),
        ("{{ 2.0 | json }} {{ 2.5 | json }}", "2 2.5"),
        ("{{ list | sum }} {{ rows | sum: 'n' }} {{ nothing | sum }}", "6 3.5 0"),
        ("{{ rows | group_by: 'kind' | map: 'key' | json | raw }}", '["x","1",""]'),
        ("{{ 65 | format_duration }} {{ 'x' | format_duration }} {{ 1234.5 | format_usd }}", "1h 05m 0m $1,234.50"),
        ("{{ '2026-06-01T09:00Z' | format_date }}|{{ '2025-06-01' | format_date }}", "Mon, Jun 1|Sun, Jun 1, 2025"),
        (
            "{{ '2026-06-01' | format_date: 'year' }}|{{ '2025-06-01' | format_date: 'no-year' }}",
            "Mon, Jun 1, 2026|Sun, Jun 1",
        ),
        ("{{ 'soon' | format_date }} {{ '2026-02-30' | format_date }}", "soon 2026-02-30"),
    ],
)
def test_a_template_prints_as_in_liquidjs(source, expected):
    assert render(source, VARIABLES, escaping=True).finish() == expected


def test_the_library_is_left_as_it_was():
    assert liquid.render(r"{{ 'a\' }}") == "a\\"
    with pytest.raises(LiquidError):
        liquid.parse("{{ 1 > 0 }}")


def test_dates_are_japanese_in_that_locale():
    source = "{{ '2026-06-01' | format_date }} {{ '2026-06-01' | format_date: 'year' }}"
    assert render(source, VARIABLES | {"locale": "ja"}, escaping=True).finish() == "6月1日(月) 2026年6月1日(月)"


@pytest.mark.parametrize(
    "source",
    [
        "{% include 'x' %}",
        "{% render 'x' %}",
        "{% layout 'x' %}",
        "{% block x %}{% endblock %}",
        "{{ x",
        "{{ x | no }}",
        "{% if x | no %}{% endif %}",
    ],
)
def test_what_is_not_in_the_dialect_is_refused_with_its_line(source):
    with pytest.raises(LiquidError) as refused:
        parse("{% if false %}\n" + source + "{% endif %}")
    assert explain(refused.value).endswith("(line 2)")


@pytest.mark.parametrize(
    "source",
    [
        "{% if text %}\nnever closed\n",
        "{% capture x %}\n{% for n in list %}{% endfor %}\n",
        "{{ text | }}",
        "{{ }}",
        "{{ list[ }}",
        "{% for n %}{% endfor %}",
        "{% if text == %}{% endif %}",
        "{% liquid if text\necho 1\n%}",
        "{% liquid 'no tag' %}",
        "{{ 'now' | date: '%Y', 'No/Where' }}",
        "{{ text | truncate: 'inf' }}",
        "{{ list | where_exp: 'n', 'n >' }}",
        "{{ list | where_exp: 'n', 'n | no' }}",
    ],
)
def test_an_early_end_and_a_filter_that_fails_have_their_line(source):
    with pytest.raises(LiquidError) as refused:
        render("{% if true %}{% endif %}\n\n" + source, VARIABLES, escaping=True)
    assert explain(refused.value).endswith("(line 3)")


@pytest.mark.parametrize("used", ["append", "upcase: 1", "round: places: 1, x: 2"])
def test_a_filter_with_the_wrong_arguments_is_named_without_pythons_words(used):
    with pytest.raises(LiquidError) as refused:
        render(f"{{{{ text | {used} }}}}", VARIABLES, escaping=True)
    assert explain(refused.value) == f"{used.partition(':')[0]}: wrong arguments (line 1)"
