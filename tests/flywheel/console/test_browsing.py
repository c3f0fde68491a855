"""The Anomalies and Episodes pages."""

import re
from dataclasses import replace
from functools import cache

import pytest
from playwright.sync_api import expect

from anomaly_taxonomy.assess import Assessment, assess
from anomaly_taxonomy.ledger import Replayed
from anomaly_taxonomy.records import REPLAY, Diagnosis, Verdict
from device_farm.episodes.records import Episode, Job
from device_farm.screen import Element
from flywheel.browsing.browse import list_episodes
from flywheel.browsing.filters import Filters
from flywheel.browsing.inspection import counterparts
from flywheel.browsing.trends import cause_trends
from flywheel.labelling.labels import Label, label_episode
from tests.kit import play, task_of

SCRIPT = "<script>alert(1)</script><img src=x onerror=alert(1)>"


@cache
def played(kind):
    match kind:
        case "pass":
            return play(task_of("notes.create"))
        case "slip":
            return play(task_of("notes.create"), {2: "done"})
        case "detour":
            return play(task_of("notes.create"), {1: "wait", 2: "wait", 4: "done"})
    return play(task_of("notes.create", cause="ad"), on_finding="done", screenshots=True)


def store(workspace, kind, group, member=0, *, actor="scripted", shows="", **changes):
    episode = played(kind)
    steps = tuple(replace(step, reply=replace(step.reply, actor=actor)) for step in episode.steps)
    last = episode.last_screen
    last = replace(last, elements=(*last.elements, Element((0, 1500, 1000, 1700), shows, depth=1)))
    job = Job(group, member, episode.task)
    workspace.record(found := assess(replace(episode, job=job, steps=steps, last_screen=last, **changes)))
    return found


def linked(response):
    assert response.status_code == 200, response.text
    return re.findall(r'data-item href="/episodes/([^"?]+)/\d/0', response.text)


@pytest.mark.parametrize("address", ["/anomalies", "/episodes"])
def test_an_empty_page_says_what_to_run(client, address):
    assert "flywheel anomalies mine" in client.get(address).text


def test_each_filter_narrows_the_gallery_and_replays_are_no_failures(client, workspace):
    store(workspace, "slip", "one/a", device="pixel")
    store(workspace, "ad", "two/b", actor="tuned")
    store(workspace, "pass", "two/c")
    store(workspace, "slip", "two/d", actor=REPLAY)
    label_episode(workspace, "two/b/0/0", Label())
    for query, groups in {
        "": ["two/b", "one/a"],
        "cause=ad": ["two/b"],
        "scope=one": ["one/a"],
        "device=pixel": ["one/a"],
        "policy=tuned": ["two/b"],
        "source=person": ["two/b"],
        "review=unreviewed": ["one/a"],
        f"app={played('slip').last_screen.app}&review=reviewed&cause=": ["two/b"],
        "app=absent": [],
    }.items():
        assert linked(client.get(f"/anomalies?{query}")) == groups, query
    assert linked(client.get("/episodes?scope=two&outcome=fail")) == ["two/d", "two/b"]


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("广告", True),
        ("广", True),
        ("告广", False),
        ("CAFE 跳过", True),
        ("ｃａｆｅ", True),
        ("voucher note", True),
        ("vouch", True),
        ("voucher absent", False),
        ("voucher OR note", False),
        ('voucher" -', True),
        ("words:* ( \0", False),
    ],
)
def test_a_search_finds_a_screens_words_in_any_language(workspace, search, found):
    store(workspace, "slip", "a", shows="5秒后跳过广告 Café vouchers")
    store(workspace, "slip", "b")
    assert [one.key for one in list_episodes(workspace, search=search)] == ["a/0/0"] * found


def test_only_the_standing_evidence_is_searched(workspace):
    failed = store(workspace, "slip", "a")
    for evidence in ("a zebra", "a giraffe"):
        workspace.ledger.add(replace(failed, diagnosis=replace(failed.diagnosis, evidence=evidence)))
    assert list_episodes(workspace, search="giraffe")
    assert not list_episodes(workspace, search="zebra")


def store_bare(workspace, number, cause):
    episode = Episode(Job(f"g{number}", 0, played("pass").task), "phone", "finished")
    verdict = Verdict("fail" if cause else "pass", "state")
    workspace.record(Assessment(episode, verdict, cause and Diagnosis(0, cause, "")))


def test_a_trend_counts_each_cause_in_spans_of_as_many_episodes(workspace):
    for number in range(100):
        store_bare(
            workspace, number, "ad" if number < 20 or number == 99 else "loading" if number > 95 else None
        )
    trends = cause_trends(workspace, Filters(cause="loading"))
    assert (trends.spans, trends.failures) == ([50, 50], {"ad": [20, 1], "loading": [0, 3]})
    assert (trends.of(None), trends.numbers) == ([20, 4], [99, 98, 97])


@pytest.mark.parametrize("address", ["/anomalies", "/episodes"])
def test_pages_neither_skip_nor_repeat_while_a_run_writes(client, workspace, address):
    for number in range(70):
        store_bare(workspace, number, "ad")
    seen, pages = [], []
    while address:
        seen += linked(response := client.get(address))
        pages.append(response)
        store_bare(workspace, 100 + len(seen), "ad")
        address = next(iter(re.findall(r'href="([^"]+)" data-key="]"', response.text)), None)
    assert seen == [f"g{number}" for number in reversed(range(70))]
    [newer] = re.findall(r'href="([^"]+)" data-key="\["', pages[-1].text)
    assert linked(client.get(newer)) == linked(pages[-2])
    assert "ended before its first screen" in client.get("/episodes/g1/0/0").text


def test_a_mistake_in_an_address_is_explained(client):
    assert "CAPTCHA_VERIFICATION" in client.get("/anomalies?cause=CAPTCHA_VERIFICATON").json()["error"]
    assert client.get(f"/episodes?start={10**30}").status_code == 422
    response = client.get("/episodes/<b>", headers={"Accept": "text/html"})
    assert (response.status_code, "There is no episode &lt;b&gt;" in response.text) == (400, True)


def test_a_sibling_waits_while_an_episode_dawdles():
    assert counterparts(played("detour"), played("pass"))[:5] == [0, 1, 1, 1, 2]


def test_the_gallery_is_filtered_and_opened_by_keyboard(page, workspace):
    store(workspace, "slip", "a", device="pixel")
    advertised = store(workspace, "ad", "b")
    page.goto("/anomalies")
    pictured, drawn = page.locator(".card").all()
    assert pictured.locator("image").get_attribute("href").startswith("/thumbnails/")
    expect(drawn.locator(".screen")).to_contain_text("Save")
    page.get_by_label("Phone", exact=True).select_option("pixel")
    page.wait_for_url("**/anomalies?device=pixel")
    expect(page.locator(".card .cause")).to_have_text(["stopped_early"])

    page.goto("/anomalies?cause=ad")
    page.keyboard.type("/note\n")
    page.wait_for_url("**/anomalies?search=note&cause=ad")
    page.keyboard.type("j\n")
    page.wait_for_url(f"**/episodes/b/0/0?step={advertised.diagnosis.step}")
    expect(page.locator(".shown image[href^='/images/']")).to_be_visible()


def test_an_episode_is_stepped_through_beside_its_sibling(page, workspace):
    failed = store(workspace, "slip", "g")
    store(workspace, "pass", "g", 1)
    store(workspace, "pass", "later")
    sample = failed.samples[0]
    workspace.ledger.add_proof(sample, Replayed("verified", "", "later/0/0"))
    workspace.lineage.begin("run/turn-1/sft", "scratch", "sft", [sample])
    workspace.lineage.finish("run/turn-1/sft")

    page.goto("/episodes/g/0/0")
    ours, theirs = page.locator("#played .told:visible"), page.locator("#sibling .told:visible")
    expect(ours).to_contain_text("stopped_early")
    expect(page.locator("#played .shown .mark.wrong")).to_have_text("done")
    expect(page.locator("#played .shown .mark.right")).to_have_count(1)
    expect(page.locator("#sibling h2 a")).to_have_attribute("href", "/episodes/g/1/0")
    expect(page.locator("#checks .bad")).to_have_text(["did not hold"])
    expect(page.locator("#verdict")).to_contain_text("fail state")
    expect(page.locator("#samples tr", has_text=sample.id)).to_contain_text("verified run/turn-1/sft")

    page.keyboard.press("ArrowLeft")
    page.reload()
    expect(ours.locator("h2")).to_have_text("Step 1")
    expect(theirs.locator("h2")).to_have_text("Step 1")
    page.keyboard.type("..")
    expect(theirs.locator("h2")).to_have_text("Step 3")
    page.keyboard.press("s")
    page.wait_for_url("**/episodes/g/1/0?step=0")
    expect(page.locator("#checks .good")).to_have_text(["held", "held"])
    expect(page.locator("#state .good").first).to_contain_text("+")


def test_markup_in_an_instruction_a_reply_or_a_screen_shows_as_text(page, workspace):
    episode = played("slip")
    shown = Element((0, 300, 1080, 1500), SCRIPT[:25], depth=1)
    steps = tuple(
        replace(
            s, reply=replace(s.reply, text=SCRIPT, actor=SCRIPT), screen=replace(s.screen, elements=(shown,))
        )
        for s in episode.steps
    )
    job = Job("a?b #c", 0, episode.task.model_copy(update={"instruction": SCRIPT}))
    episode = replace(episode, job=job, steps=steps, device=SCRIPT)
    workspace.record(Assessment(episode, Verdict("fail", "state", SCRIPT), Diagnosis(1, "ad", SCRIPT)))
    for address in ("/episodes", "/anomalies"):
        page.goto(address)
        expect(page.locator("[data-item]")).to_contain_text(SCRIPT)
        expect(page.locator("main :is(script, img)")).to_have_count(0)
    page.locator("[data-item]").click()
    expect(page.locator("h1")).to_have_text(SCRIPT)
    expect(page.locator(".told:visible pre")).to_have_text(SCRIPT)
    expect(page.locator(".shown .screen")).to_contain_text(SCRIPT[:25])
    expect(page.locator("main :is(script, img)")).to_have_count(0)
