from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from exactstat.cli.main import main
from tests.float_modes import FloatModes

_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("seeded", derandomize=True, max_examples=60, **_COMMON)
settings.register_profile("long", max_examples=2000, **_COMMON)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture
def shared_data():
    """The path of a file of real data, which is kept outside the project."""

    def find(name):
        path = ROOT.parent / "shared" / "data" / name
        if not path.exists():
            pytest.skip(f"the real data set {name} is not beside this clone")
        return path

    return find


@pytest.fixture
def run():
    """Run the command. Any exception but an exit fails the test."""

    def invoke(*arguments, stdin=None):
        words = [str(argument) for argument in arguments]
        return CliRunner().invoke(main, words, input=stdin, catch_exceptions=False)

    return invoke


@pytest.fixture(scope="session")
def float_modes(tmp_path_factory):
    """Compiled C that sets the processor's floating-point modes: see FloatModes."""
    return FloatModes.compiled(tmp_path_factory.mktemp("modes"))
