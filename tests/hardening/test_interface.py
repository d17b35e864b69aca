"""Any sequence of calls, with good and bad values and from callbacks, leaves a world sound.

`Driver` makes the calls and holds the invariants. Hypothesis chooses their order, and cuts a
failing sequence down.
"""

import collections
import enum
import os

import hypothesis
import pytest
from hardening.driver import REFUSALS, Driver
from hardening.good_values import Values
from hardening.members import members
from hypothesis import strategies as st
from hypothesis.internal.conjecture import providers
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

import tumble

# The bindings warn of an instance whose constructor never ran, and then refuse it.
pytestmark = pytest.mark.filterwarnings("ignore::tumble.PhysicsWarning", "ignore:nanobind")
CHANCE = st.integers(0, 2**32)
# Shrinking takes hours under a sanitizer; the seed repeats the failure without one.
PHASES = [hypothesis.Phase.generate] + [hypothesis.Phase.shrink] * (
    "TUMBLE_SANITIZER" not in os.environ
)


@pytest.fixture(autouse=True)
def same_draws_whatever_is_imported(monkeypatch):
    """Hypothesis mixes in the constants of all loaded modules, so a seed would not be enough."""
    monkeypatch.setattr(providers, "_get_local_constants", providers.Constants)


def doing(*actions):
    def run(self, chance):
        self.driver.rng.seed(f"{chance} {len(self.driver.log)}")
        self.run(*actions)

    run.__name__ = actions[0]
    return rule(chance=CHANCE)(run)


class Machine(RuleBasedStateMachine):
    def __init__(self, driver):
        super().__init__()
        self.driver, self.has_failed = driver, False

    def run(self, *actions):
        try:
            for action in actions:
                self.driver.do(action)
                self.driver.check()
        except Exception as error:
            error.add_note(f"The last calls:\n{self.driver.story()}")
            self.has_failed = True
            raise

    use_any = doing(*["use_any"] * 8, "step")
    create = doing("create", *["use_any"] * 4)
    edit = doing("edit", "edit", "use_any", "step")
    step = doing("step", "use_any", "submit")
    rewind = doing("rewind", "use_any", "step")
    move_to_a_copy = doing("move_to_a_copy", "create", "use_any")

    def teardown(self):
        if not self.has_failed:
            self.driver.finish()


@pytest.mark.parametrize("in_scene", [False, True], ids=["world", "scene"])
def test_any_sequence_of_calls(dim, in_scene, seeds):
    accepted = collections.Counter()
    limits = hypothesis.settings(
        max_examples=6,
        stateful_step_count=40,
        derandomize=False,
        phases=PHASES,
        suppress_health_check=list(hypothesis.HealthCheck),
        report_multiple_bugs=False,
    )
    for seed in seeds(4):

        @hypothesis.seed(seed)
        def machine(seed=seed):
            return Machine(Driver(dim, seed, in_scene, accepted))

        run_state_machine_as_test(machine, settings=limits)
    if seeds.is_fixed:  # Values that were always refused would test only the checks.
        assert sum(map(bool, accepted.values())) > max(300, 0.75 * len(accepted))


def public_classes():
    found = (getattr(tumble, name) for name in tumble.__all__ if name != "Debugger")
    return [
        x for x in found if isinstance(x, type) and not issubclass(x, BaseException | enum.Enum)
    ]


def test_an_instance_whose_constructor_never_ran_raises_or_works(dim):
    driver, refused = Driver(dim, 0), 0
    for kind in public_classes():
        blank = tuple.__new__(kind) if issubclass(kind, tuple) else kind.__new__(kind)
        for member in members(kind):
            try:
                found = getattr(blank, member.name)
                if member.use == "call" and not member.name.startswith("save"):
                    args, keywords = Values(driver, kind, member.name).arguments(found)
                    found(*args, **keywords)
            except (*REFUSALS, AttributeError, LookupError):
                refused += 1
    driver.check()
    assert refused > 500
