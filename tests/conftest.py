import json
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

import sdrtest

matplotlib.use("Agg")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


@pytest.fixture
def ethanol():
    return sdrtest.datasets.ethanol()


@pytest.fixture
def athletes():
    return sdrtest.datasets.athletes()


@pytest.fixture
def women(athletes):
    return athletes[athletes.sex == "f"]


@pytest.fixture
def men(athletes):
    return athletes[athletes.sex == "m"]


@pytest.fixture
def rng(request):
    """A stream of its own for each test."""
    return np.random.default_rng(list(request.node.name.encode()))


@pytest.fixture
def curved(rng):
    """One linear and one symmetric direction."""
    x = rng.standard_normal((200, 5))
    return x, x[:, 0] + x[:, 1] ** 2 + 0.3 * rng.standard_normal(200)


@pytest.fixture(scope="session")
def reference():
    """Figures printed by R's dr 3.0.11 and Rfit 0.27.0."""
    folder = Path(__file__).parent / "reference"
    return {name: json.loads((folder / f"{name}.json").read_text()) for name in ("dr", "rfit")}
