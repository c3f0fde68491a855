import json
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from anomaly_taxonomy.assess import Assessment, assess
from anomaly_taxonomy.records import Verdict
from flywheel.api import export_data, get_case, get_episode, review_queue, train_sft
from flywheel.console import labelling
from flywheel.console.claims import Claims
from tests.flywheel.failures import corrections, stored, with_an_ad
from tests.kit import play, task_of

SCRIPT = "<script>document.title = 'taken'</script><img src=x>"


@pytest.fixture(autouse=True)
def _nobody_holds_anything(monkeypatch):
    monkeypatch.setattr(labelling, "_claims", Claims())


def begin(page, name, query=""):
    page.goto(f"/labelling{query}")
    answer(page, name)
    page.wait_for_selector("#item[aria-busy=false]")
    return page


def answer(page, text):
    page.wait_for_selector("#ask[open]")
    page.keyboard.type(f"{text}\n")


def shows(page, key):
    expect(page.locator("#item[aria-busy=false] .item")).to_have_attribute("data-episode", key)


def point(page, x, y):
    box = page.locator(".stage").bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def two_failures(workspace):
    stored(workspace, "second", {3: "done"})
    stored(workspace, "first", {2: "done"})


def test_a_correction_by_keyboard_and_click_is_in_the_training_data(page, workspace, tmp_path):
    for group in range(12):
        stored(workspace, f"passed-{group}", instruction=f"Write note {group}")
    screen = stored(workspace, "a", {3: "done"}, screenshots=True).episode.screens[2]
    right = screen.touch(screen.named("Text"))
    begin(page, "ana", "?why=unreviewed")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("1")
    page.mouse.click(*point(page, right.action.x, right.action.y))
    expect(page.locator("#action")).to_contain_text('tap "Text"')
    page.keyboard.press("r")
    page.keyboard.press("Control+a")
    page.keyboard.type("The text comes first.\n\n")
    expect(page.locator(".empty")).to_be_visible()

    [sample] = corrections(get_episode(workspace, "a/0/0"))
    assert (sample.step, sample.cause, sample.source) == (2, "wrong_target", "person")
    assert (sample.targets[0].bounds, sample.reflection) == (right.bounds, "The text comes first.")
    # So small a share leaves the sample next to no chance of being drawn by luck.
    few = ["first_sft.updates=2", "first_sft.batch_size=4", "first_sft.mix.correction=0.0001"]
    config = workspace.config(None, few)
    train_sft(workspace, config, workspace.runs / "tiny")
    case = get_case(workspace, sample.id)
    assert [use.checkpoint for t in case.samples if t.id == sample.id for use in t.used_by] == ["tiny"]
    assert case.entries[-1].reviewer == "ana"
    folder = export_data(workspace, config, tmp_path / "data", format="sharegpt").folder
    rows = map(json.loads, (folder / "train.jsonl").read_text().splitlines())
    [row] = [row for row in rows if (row["episode"], row["kind"]) == ("a/0/0", "correction")]
    assert (row["step"], row["conversations"][-1]["value"]) == (2, "tap Text")


def test_one_key_covers_the_ticked_look_alikes_and_one_takes_it_back(page, workspace):
    for group in ("dropped", "twin", "lead"):
        with_an_ad(workspace, group)
    begin(page, "ana")
    page.uncheck(".member input[value='dropped/0/0']")
    page.keyboard.press("Enter")
    shows(page, "dropped/0/0")
    expect(page.locator("#tally")).to_have_text("2 labelled")
    assert [one.key for one in review_queue(workspace)] == ["dropped/0/0"]
    page.keyboard.press("u")
    shows(page, "lead/0/0")
    assert len(review_queue(workspace)) == 3


def test_the_next_item_does_not_wait_for_a_save_and_a_failed_one_is_not_passed_over(page, workspace):
    two_failures(workspace)
    held = []
    page.route("**/labelling/save", lambda route: held.append(route))
    with page.expect_response(lambda r: r.url.endswith("/next") and r.json().get("key") == "second/0/0"):
        begin(page, "ana")
    page.keyboard.press("Enter")
    shows(page, "second/0/0")
    held[0].abort()
    expect(page.locator("#unsaved")).to_contain_text("Not saved: first/0/0")
    page.unroute("**/labelling/save")
    page.click("#unsaved button")
    shows(page, "first/0/0")
    page.keyboard.press("x")
    shows(page, "second/0/0")
    expect(page.locator("#tally")).to_have_text("1 labelled")
    assert get_episode(workspace, "first/0/0").samples == ()
    page.keyboard.press("s")
    expect(page.locator(".empty")).to_contain_text("skipped")


def test_a_drag_and_the_keys_give_the_other_actions_and_verdicts(page, workspace):
    episode = stored(workspace, "a", {2: "done"}).episode
    workspace.ledger.add(Assessment(episode, Verdict("undetermined", "state+path")))
    begin(page, "ana").keyboard.press("Enter")
    expect(page.locator("#messages")).to_contain_text("no verdict to accept")
    page.keyboard.press("f")
    expect(page.locator("#cause")).to_contain_text("Step 2: stopped_early")
    for key, text, shown in (("t", "Milk", "Milk"), ("h", "login", "LOGIN_REQUIRED"), ("b", None, "back")):
        page.keyboard.press(key)
        if text:
            answer(page, text)
        expect(page.locator("#action")).to_contain_text(shown)
    page.keyboard.press("c")
    answer(page, "wrong te")
    page.mouse.move(*point(page, 0.5, 0.8))
    page.mouse.down()
    page.mouse.move(*point(page, 0.5, 0.3))
    page.mouse.up()
    page.keyboard.press("Enter")
    expect(page.locator(".empty")).to_contain_text("flywheel anomalies mine")
    [sample] = corrections(get_episode(workspace, "a/0/0"))
    swipe = sample.targets[0].action
    assert (sample.cause, swipe.y, swipe.y2) == (
        "wrong_text",
        *(pytest.approx(y, abs=0.01) for y in (0.8, 0.3)),
    )
    page.keyboard.press("?")
    expect(page.locator("#keys")).to_contain_text("Undo")


def test_two_reviewers_get_different_items_and_never_overwrite_each_other(page, browser, server, workspace):
    for n in range(6):
        stored(workspace, f"g{n}", {2: "done"}, instruction=f"Write note {n}")
    shows(begin(page, "ana"), "g5/0/0")
    with browser.new_context(base_url=server.url) as context:
        other = begin(context.new_page(), "bo")
        assert other.get_attribute(".item", "data-episode") != "g5/0/0"
        other.goto("/labelling?episode=g5/0/0")
        shows(other, "g5/0/0")
        expect(other.locator(".item")).to_contain_text("ana has this episode open too")
        other.keyboard.press("p")
        other.keyboard.press("Enter")
        expect(other.locator("#tally")).to_have_text("1 labelled")
    page.keyboard.press("Enter")
    expect(page.locator("#unsaved")).to_contain_text("bo has changed g5/0/0")
    assert get_episode(workspace, "g5/0/0").verdict.outcome == "pass"


def test_markup_from_a_task_a_reply_a_screen_or_a_reviewer_stays_text(page, workspace):
    task = task_of("notes.create").model_copy(update={"instruction": SCRIPT})
    replies = {2: "tap Title", 3: f"type {SCRIPT}", 4: f"answer {SCRIPT}"}
    for group in ("twin", "lead"):
        workspace.record(assess(play(task, replies, group=group)))
    lead = get_episode(workspace, "lead/0/0")
    workspace.ledger.add(replace(lead, diagnosis=replace(lead.diagnosis, evidence=SCRIPT)))
    begin(page, SCRIPT)
    for selector in ("h1", ".evidence", "#reviewer", "[data-reply='3']"):
        expect(page.locator(selector)).to_contain_text(SCRIPT)
    expect(page.locator(".frame[data-step='4'] svg")).to_contain_text("<script>")
    assert page.locator("main :is(script, img)").count() == 0


def test_a_sheet_goes_out_and_comes_back_through_the_page(page, workspace, tmp_path):
    two_failures(workspace)
    begin(page, "ana").click("text=Sheets")
    with page.expect_download() as download:
        page.click("text=CSV")
    text, sheet = download.value.path().read_text(), tmp_path / "mine.csv"
    sheet.write_text(text.replace("stopped_early", "side_effect"))
    page.set_input_files("#sheet", sheet)
    expect(page.locator("#messages")).to_contain_text("mine.csv:3: its cause is not what the rules said")
    sheet.write_text(text.replace('"rule",', '"person",'))
    page.set_input_files("#sheet", sheet)
    expect(page.locator("#messages")).to_contain_text("by people 2")
    assert review_queue(workspace) == []
