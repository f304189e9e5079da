"""The guide's page on Docker, on a real engine. Each test goes on from where the last one ended."""

import asyncio
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from likewise import Client
from likewise.data.writing import write_table
from likewise.model.store import Store
from likewise.text import downloads, multilingual
from tests.engine.conftest import OWNER, PROJECT
from tests.streaming.stack import get, wait_for
from tests.streaming.test_console import browser  # noqa: F401
from tests.support import GERMAN, ROOT, pairs_of, questions

PAGE = (ROOT / "docs/guide/docker.md").read_text(encoding="utf-8")
PAGE = PAGE.replace(
    "docker compose --profile commands build\n", ""
)  # the Makefile's part, which needs a network
TRAIN, SERVE, CORRECT, FORGET, SCALE, UPGRADE = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
EARLIER_TOKEN = "a-token-of-the-earlier-release"


def ask(deployment, path, body=None):
    status, answer = get(deployment.port, path, body, {"Authorization": f"Bearer {EARLIER_TOKEN}"})
    assert status in (200, 201), answer
    return json.loads(answer)


def test_training_leaves_a_store_that_the_user_owns(deployment):
    deployment.run(TRAIN)
    assert {file.stat().st_uid for file in (deployment.folder / "store").rglob("*")} == {OWNER}


def test_it_serves_with_an_earlier_releases_trail_and_token(deployment):
    shutil.copy(ROOT / "tests/fixtures/format-5/audit.sqlite3", deployment.folder)
    earlier = f"cp audit.sqlite3 $HOME; echo {EARLIER_TOKEN} > $HOME/token; chmod 600 $HOME/*"
    earlier += "; chown -R 10001 $HOME store/.lock"
    deployment.run(
        f"docker compose run --rm -e HOME=/home/likewise/data --entrypoint sh likewise -ec '{earlier}'"
    )
    assert '"My package is a week late" is delivery' in deployment.run(SERVE)
    assert ask(deployment, "/v1/count")["count"] == 3
    assert get(deployment.port, "/v1/count")[0] == 401
    assert deployment.run("docker compose exec redis redis-cli --scan")  # the kernel's landmarks


def test_the_services_have_no_rights_and_one_image(deployment):
    ours = [one for one in deployment.containers() if one["Config"]["Image"].startswith(PROJECT)]
    assert (len(ours), len({one["Image"] for one in ours})) == (7, 1)
    assert all(one["HostConfig"]["ReadonlyRootfs"] for one in ours)
    for one in ours:
        (pid,) = deployment.run(f"docker exec {one['Id']} cat /proc/1/task/1/children").split()
        status = deployment.run(f"docker exec {one['Id']} cat /proc/{pid}/status")
        assert re.search(rf"^Uid:\s+{OWNER}\s", status, re.M) and re.search(r"^CapPrm:\s+0+$", status, re.M)


def test_a_command_on_other_models_leaves_the_services_their_volumes(deployment):
    other = deployment.run("LIKEWISE_MODELS_DIR=/usr/share docker compose run --rm --no-deps parser id -u")
    assert other.strip() == "10001"  # since root owns that folder
    assert (
        deployment.run("docker compose exec gateway stat -c %u /cache data/token").split() == [str(OWNER)] * 2
    )


def test_the_console_opens_from_the_printed_address_and_teaches(deployment, browser):  # noqa: F811
    address, *_, token = deployment.run("likewise console").split()
    page = browser.new_page()
    page.goto(address)
    page.locator("textarea").fill("Please call Ann Lee about the wedding list")
    page.keyboard.press("Enter")
    page.get_by_text("Correct or rate").click()
    page.get_by_label("The right label").fill("account")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Saved: the right label")).to_be_visible()
    page.get_by_role("link", name="Corrections").click()
    for name in ("Tick all", "Preview"):
        page.get_by_role("button", name=name).click()
    page.get_by_label("Teaching token").fill(token)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("Applied.")).to_be_visible()
    page.close()
    taught = Store(deployment.folder / "store").current("tickets").landmarks[-1]
    assert taught.text == "Please call [name] about the wedding list"


def test_it_is_taught_shadowed_and_made_to_forget(deployment):
    deployment.run(CORRECT)
    sent = ask(deployment, "/v1/count?key=customer-7")["count"]
    wait_for(lambda: ask(deployment, "/v1/shadow")["judged"] == sent > 0)
    assert ask(deployment, "/v1/explain", {"text": "Do you sell gift cards?"})["label"] == "gifts"
    assert ask(deployment, "/v1/groups")["texts"]
    deployment.run(FORGET)
    assert ask(deployment, "/v1/count?key=customer-7")["count"] == 0
    deployment.run('docker compose exec teacher likewise forget --text "wedding list" --yes')
    assert "wedding" not in deployment.run("likewise landmarks --model tickets --store store")
    assert {file.stat().st_uid for file in (deployment.folder / "store").rglob("*")} == {OWNER}


def test_killing_and_scaling_under_load_lose_nothing(deployment):
    def faults():
        deployment.run(SCALE)
        # Not `docker kill`, after which the engine does not restart a container.
        deployment.run("docker compose exec explainer sh -c 'kill -9 $(cat /proc/1/task/1/children)' || true")
        deployment.run("docker compose kill parser; docker compose up --detach --wait")

    async def load():
        disturbing, sent = asyncio.create_task(asyncio.to_thread(faults)), 0
        async with Client(f"127.0.0.1:{deployment.kafka_port}") as client:
            while not disturbing.done():
                sent += len(await client.send([text for text, _ in questions(2)], key=f"load-{sent}"))
                await asyncio.sleep(0.2)
        await disturbing
        return sent

    before = ask(deployment, "/v1/count")["count"]
    with ThreadPoolExecutor() as pool:  # the browser's fixture has this thread's event loop
        sent = pool.submit(asyncio.run, load()).result()
    wait_for(lambda: ask(deployment, "/v1/count")["count"] == before + sent)
    assert deployment.containers("explainer")[0]["RestartCount"] == 1


def test_down_and_up_keep_the_trail_the_queue_and_a_languages_downloads(deployment):
    for fetched in (
        downloads.parser_folder(downloads.parser_for("de")),
        multilingual.encoder_files()[0].parent,
    ):
        shutil.copytree(
            fetched, deployment.folder / "fetched" / fetched.name
        )  # the engine may have no network
    write_table(deployment.folder / "german.csv", ("text", "label"), pairs_of(GERMAN))
    deployment.run("""
        docker compose run --rm --entrypoint start likewise sh -c 'cp -rn fetched/* /cache'
        likewise train german.csv --language de --out models/german
        likewise models add models/german
        docker compose stop parser
        likewise send "Wo bleibt mein Paket?" --model german --key waiting
    """)
    before = ask(deployment, "/v1/count")["count"]
    deployment.run(UPGRADE)
    wait_for(lambda: ask(deployment, "/v1/count")["count"] == before + 1)
    (waiting,) = ask(deployment, "/v1/decisions?key=waiting")["results"]
    assert waiting["model"]["name"] == "german"
    assert "Downloading" not in deployment.run("docker compose logs")
