import functools
import os
from contextlib import contextmanager

import pytest
from hypothesis import settings as hypothesis_settings

from factify import Checker
from tests import servers, tiny
from tests.library import stand_in_encoders  # noqa: F401

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _no_settings_of_the_user(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("FACTIFY_", "GRADIO_", "SPACE"))]:
            patch.delenv(name)
        patch.setenv("GRADIO_TEMP_DIR", str(tmp_path_factory.mktemp("gradio")))
        yield


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("FACTIFY_DATA", str(tmp_path / "data"))
    monkeypatch.setattr("factify.settings.cache_folder", lambda: tmp_path / "cache")


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoders")
    tiny.save_encoders(folder)
    return folder


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    return tiny.write_csv(folder / "rows.csv", tiny.make_rows(folder))


@pytest.fixture(scope="session")
def trained(encoders, table, tmp_path_factory):
    """The folder of a tiny model that a recipe has overfitted to `table`."""
    from train.fit import fit

    @functools.cache
    def folder(recipe="default"):
        out = tmp_path_factory.mktemp(recipe)
        values = tiny.overrides(encoders, recipe) | {"epochs": 30, "batch_size": 10, "learning_rate": 5e-3}
        fit(table, out, recipe=recipe, **values)
        return out

    return folder


@pytest.fixture(scope="session")
def checker(trained):
    return Checker.from_pretrained(trained())


@pytest.fixture(scope="session")
def real_checker():
    return Checker.from_pretrained("default")


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """Points this process and its children at a stand-in Hub, signed in."""
    stand_in = servers.Hub()
    with servers.serving(stand_in) as url:
        stand_in.url = url
        cache = str(tmp_path / "hub")
        for name, value in {
            "HF_ENDPOINT": url,
            "HF_TOKEN": servers.TOKEN,
            "HF_HUB_CACHE": cache,
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_ETAG_TIMEOUT": "10",
        }.items():
            monkeypatch.setenv(name, value)
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        constants = {
            "ENDPOINT": url,
            "HUGGINGFACE_CO_URL_TEMPLATE": template,
            "HF_HUB_CACHE": cache,
            "HF_HUB_DISABLE_XET": True,
            "HF_HUB_ETAG_TIMEOUT": 10,
        }
        for name, value in constants.items():
            monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
        yield stand_in


@contextmanager
def running_app(checker):
    """The app on a free port, with a model that is already loaded. Yields its address and its Studio."""
    from factify.studio import Studio
    from factify.ui.app import serve

    studio = Studio()
    studio.use(checker)
    blocks = serve(studio)
    try:
        yield blocks.local_url, studio
    finally:
        blocks.close(verbose=False)
        studio.close()


@pytest.fixture
def app(checker):
    with running_app(checker) as running:
        yield running
