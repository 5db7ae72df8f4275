"""What must stay true of gh-pages and of the gate after a year, with sites of a file or two."""

import json

import pytest

from publishing.forge import PLAIN_GIT, REPOSITORY, git
from scenegrid.errors import WithheldError
from scenegrid.publishing import hosting
from scenegrid.publishing.gate import check_loss
from scenegrid.publishing.github import GitHub
from scenegrid.publishing.pages import MOST_PREVIEWS, Pages


@pytest.fixture
def github(hosted, tmp_path, monkeypatch):
    forge = hosted.forge
    forge.tokens["token"] = dict.fromkeys(("contents", "pages", "pull-requests"), "write")
    environ = {
        "GITHUB_TOKEN": "token",
        "GITHUB_REPOSITORY": REPOSITORY,
        "GITHUB_SERVER_URL": forge.url,
        "GITHUB_API_URL": f"{forge.url}/api",
    }
    for name, value in (environ | PLAIN_GIT).items():
        monkeypatch.setenv(name, value)

    def job(name):
        git(tmp_path, "clone", forge.bare, name)
        git(tmp_path / name, "remote", "set-url", "origin", f"{forge.url}/{forge.bare.name}")
        return GitHub(tmp_path / name)

    return job


@pytest.fixture
def site(tmp_path):
    folder = tmp_path / "built" / hosting.SITE
    (folder / "data").mkdir(parents=True)
    (folder / "data" / "grid.json").write_text(json.dumps({"simulated": False, "observations": 9}))
    (folder / "صفحه one.html").write_text("page")
    (folder.parent / hosting.REPORT).write_text("report")
    return folder


def no_gate(live):
    pass


def test_a_preview_that_lands_during_a_publish_is_kept(hosted, github, site):
    forge, other = hosted.forge, Pages(github("other"))
    forge.open_pulls.add(1)
    forge.before_push.append(lambda: other.add_preview(1, site))
    assert Pages(github("job")).publish(site, no_gate)
    assert {"data/grid.json", "pr-preview/pr-1/data/grid.json"} <= forge.files("gh-pages")
    assert forge.read("gh-pages", "صفحه one.html") == "page"
    assert git(forge.bare, "rev-list", "--count", "gh-pages") == "1"


def test_a_slow_job_never_replaces_the_site_of_a_later_commit(hosted, github, site):
    slow = Pages(github("slow"))
    hosted.bench.write("notes.txt", "Later.")
    hosted.push("Move on")
    assert Pages(github("quick")).publish(site, no_gate)
    later = hosted.forge.tip("gh-pages")
    assert not slow.publish(site, no_gate)
    assert hosted.forge.tip("gh-pages") == later


def test_an_earlier_site_is_set_aside_and_its_domain_kept(hosted, github, site):
    (hosted.bench.root / "CNAME").write_text("grid.example.org")
    hosted.push("A site of my own", branch="gh-pages")
    theirs, pages, seen = hosted.forge.tip("gh-pages"), Pages(github("job")), []
    pages.publish(site, seen.append)
    pages.publish(site, seen.append)
    assert seen == [0, 9]
    assert hosted.forge.tip(f"gh-pages-until-{theirs[:8]}") == theirs
    assert "data/models.toml" not in hosted.forge.files("gh-pages")
    assert hosted.forge.read("gh-pages", "CNAME") == "grid.example.org"


def test_previews_are_limited_and_those_of_closed_pull_requests_go(hosted, github, site):
    forge, job = hosted.forge, github("job")
    for number in range(10, 10 + MOST_PREVIEWS):
        assert Pages(job).add_preview(number, site)
    hosting.host(job, 1, site.parent)
    [comment] = forge.comments.values()
    assert "no more fit" in comment["body"]

    forge.open_pulls |= {1, 2, 3, 12}
    Pages(job).publish(site, no_gate)
    forge.pages_on = False
    hosting.host(job, 1, site.parent)
    previews = {path.split("/")[1] for path in forge.files("gh-pages") if "pr-preview" in path}
    assert previews == {"pr-1", "pr-12"}
    assert "Settings > Pages" in comment["body"]


def test_the_gate_holds_below_half_unless_the_loss_is_allowed():
    check_loss(live=100, new=50, allow_loss=False)
    check_loss(live=100, new=0, allow_loss=True)
    with pytest.raises(WithheldError, match="from 100 observations to 49"):
        check_loss(live=100, new=49, allow_loss=False)
