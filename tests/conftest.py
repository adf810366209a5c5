import gc
import shutil
from functools import partial

import nbval.plugin
import numpy as np
import pytest
from scipy.io import savemat
from shared_kernel import SharedKernel
from sklearn.svm import SVC, SVR

from milpaper import make_mixture_bags, read_bags
from milpaper.datasets.catalogue import at_hand, collection_of
from milpaper.rivals import instance_svm, mi_kernel, miles, svr_svm
from milpaper.rivals.instance_svm import WarmSVM
from scripts.kernel_sockets import use_named_sockets


def pytest_configure():
    use_named_sockets()
    nbval.plugin.RunningKernel = SharedKernel.emptied


def pytest_collection_finish():
    gc.freeze()  # the imported libraries stay, and searching them for garbage takes a tenth of the time


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def toy():
    """24 easy bags of unequal size."""
    data = make_mixture_bags(0.6, n_positive=12, n_negative=12, bag_size=12, random_state=0)
    return [bag[: 8 + i % 5] for i, bag in enumerate(data.bags)], data.y


@pytest.fixture
def converged(monkeypatch):
    """Where a rival's solver stops early depends on rounding, and so on the machine."""
    monkeypatch.setattr(miles, "TOLERANCE", 1e-7)
    monkeypatch.setattr(miles, "MAX_PASSES", 100_000)
    monkeypatch.setattr(instance_svm, "TOLERANCE", 0)
    start = WarmSVM.__init__
    monkeypatch.setattr(WarmSVM, "__init__", lambda svm, rows, *rest: start(svm, rows.astype(float), *rest))
    monkeypatch.setattr(svr_svm, "SVR", partial(SVR, tol=1e-7))
    for module in (mi_kernel, svr_svm):
        monkeypatch.setattr(module, "SVC", partial(SVC, tol=1e-7))


@pytest.fixture
def need():
    def skip_unless_at_hand(name):
        if not at_hand([name]):
            pytest.skip(f"needs downloaded data: milpaper fetch {collection_of(name)}")

    return skip_unless_at_hand


@pytest.fixture
def no_downloads(tmp_path, monkeypatch):
    monkeypatch.setenv("MILPAPER_DATA", str(tmp_path / "downloads"))
    return tmp_path / "downloads"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def read(tmp_path):
    def write_then_read(content, name="bags.csv", **settings):
        if isinstance(content, dict):
            savemat(tmp_path / "bags.mat", content)
            return read_bags(tmp_path / "bags.mat", **settings)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_bags(tmp_path / name, **settings)

    return write_then_read
