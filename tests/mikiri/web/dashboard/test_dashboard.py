import signal

import numpy as np
import pytest
import torch
from playwright.sync_api import expect

from mikiri.agent import trained_policy
from mikiri.web import serving
from mikiri.web.dashboard import dashboard
from mikiri.web.dashboard.view import View
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_cluster.run_folder.status import Progress
from mikiri_core.chunk import ChunkCodec
from mikiri_core.recording import Recording, recording
from mikiri_core.spec import Reading
from mikiri_learner.returns import squash
from mikiri_learner.tally import Tally
from mikiri_replay.hosts import HostHeartbeat
from tests.browser import REBOUND, other_site
from tests.command import refusal, saved_status, toy_file
from tests.made_runs import made_run
from tests.makers import make_chunk, make_spec
from tests.waiting import wait_until

MARKUP = "<img src=x onerror=alert(1)><b>狼</b>"
POINTS = "id => Chart.getChart(document.querySelector(`#${id} canvas`)).data.datasets[0].data"


def test_a_run_is_followed_live_and_after_it_stops(page, launch, tmp_path):

    run = tmp_path / "run"
    training = launch("train", toy_file(tmp_path), "--run", run, "--serial")
    wait_until(lambda: saved_status(run).get("games"))
    with serving(dashboard(str(run))) as url:
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(url)
        expect(page.locator("#state")).to_have_text("training")
        expect(page.locator("#source")).to_contain_text("The newest play of actor-")
        expect(page.locator("#actions output").first).to_contain_text(".")
        expect(page.locator("#actions .taken")).to_have_count(1)
        expect(page.locator("#rate p")).to_contain_text("Limited by")
        expect(page.locator("#verdict")).to_contain_text("Learning: its last")
        expect(page.locator("#lately")).to_contain_text("Choices: action")
        training.send_signal(signal.SIGINT)
        training.communicate()
        expect(page.locator("#state")).to_have_text("stopped")
        expect(page.locator("#source")).to_contain_text("The last game")
        assert page.evaluate(POINTS, "score")[-1]["x"] > 0
        played = "video => video.play().then(() => video.duration)"
        assert page.locator("#best video").evaluate(played) > 0
        assert all(each.startswith((url, "data:")) for each in asked)

    folder = RunFolder(run)
    chunk, stack = next(Recording.read(folder.clip("latest")).chunks()), folder.config().env.stack
    first = trained_policy(folder).preferences(
        (chunk.images[0][None, :stack],), chunk.readings[None, :stack]
    )
    shown = torch.tensor(View(str(run), folder).next(None, None)["values"][0])
    shown = shown if folder.config().learner.clip_rewards else squash(shown)
    assert shown.tolist() == pytest.approx(first.flatten().tolist(), rel=0.03, abs=0.02)


def test_wins_readings_and_hosts_are_shown_and_names_stay_text(page, tmp_path):
    folder = made_run(tmp_path / "run", [1] * 300, ["death", "victory"] * 150, actor=MARKUP)
    spec = make_spec({"frame": (36, 36, 1)}, actions={"action": (MARKUP, "b")})
    spec = spec.model_copy(update={"readings": (Reading(name=MARKUP, can_be_unknown=True),)})
    unread = make_chunk(readings=np.zeros((35, 2), np.float32))
    folder.save_clip("latest", recording(spec, [ChunkCodec(spec).encode(unread)]))
    with serving(dashboard(str(folder.path))) as url:
        page.goto(url)
        expect(page.locator("#readings")).to_have_text(MARKUP + "unknown")
        assert page.evaluate(POINTS, "wins")[-1] == {"x": 300, "y": 0.5}
        page.select_option("#axis", "env_steps")
        assert page.evaluate(POINTS, "wins")[-1] == {"x": 3000, "y": 0.5}

        words = dict.fromkeys(["name", "doing", "link", "action"], MARKUP)
        counts = dict.fromkeys(["rate", "ticks", "missed", "latency_ms", "spooled", "weights"], 9)
        lately = Tally(steps=9999, choices={MARKUP: {MARKUP: 1}}, unknown={MARKUP: 1})
        live = {
            "lately": lately,
            "state": "training",
            "hosts": [HostHeartbeat(**words, **counts, readings={})],
        }
        with folder.claim():
            folder.save_progress(Progress(status=folder.status().model_copy(update=live)))
            expect(page.locator("#players")).to_contain_text("9 of 9 ticks missed")
            expect(page.locator("#players td").first).to_have_text(MARKUP)
            expect(page.locator("#verdict li").last).to_contain_text(f'"{MARKUP}" is unknown')
            assert page.locator("img, b").count() == 0


def test_another_site_can_neither_read_the_page_nor_set_it_to_work(browser, tmp_path):
    app, answers = dashboard(str(made_run(tmp_path / "run", [1]).path)), []
    app.after_request(lambda response: answers.append(response.status_code) or response)
    attempts = """async url => {
        const loads = (tag, src) => new Promise(done => document.body.append(Object.assign(
            document.createElement(tag), {src, onload: () => done(true), onerror: () => done(false)}
        )));
        const gets = options => fetch(url + "api/view", options).then(() => true, () => false);
        await loads("iframe", url);
        return [
            await gets({}), await gets({mode: "no-cors"}),
            await gets({mode: "no-cors", method: "POST"}),
            await loads("script", url + "api/run"), await loads("img", url + "shared/icon.svg"),
        ];
    }"""
    with serving(app) as url, other_site(browser) as tab:
        assert tab.evaluate(attempts, url) == [False] * 5
        assert tab.goto(url.replace("127.0.0.1", REBOUND) + "api/run").status == 403
        assert len(answers) >= 7 and set(answers) == {403}
        assert tab.goto(url + "api/run").json()["status"]["games"] == 1


def test_many_games_are_thinned_without_losing_one(tmp_path):
    scores = np.zeros(100_000)
    scores[54_321] = 1e6
    app = dashboard(str(made_run(tmp_path / "run", scores).path))
    answer = app.test_client().get("/api/run")
    history = answer.json["history"]
    assert len(answer.data) < 30_000
    assert max(history["curves"]["score"]) == pytest.approx(1e6 / history["window"])
    assert set(history["rate"]["steps_per_s"]) == {10}


def test_on_another_address_the_command_needs_its_token(page, launch, tmp_path):
    assert "is not a run folder" in refusal("dashboard", tmp_path / "nothing")
    run = made_run(tmp_path / "run", [1]).path
    server = launch("dashboard", run, "--listen", "127.0.0.2")
    url = server.stdout.readline().strip()
    bare = url.partition("?")[0]
    assert page.request.get(bare + "api/run").status == 403
    assert page.request.get(bare + "?token=wrong").status == 403
    assert page.request.get(url).ok and page.request.get(bare + "api/run").ok
    server.terminate()
    assert server.wait() == 0
