import random

import pytest
from support.fuzz import TARGETS, mutated


@pytest.mark.parametrize("name", TARGETS)
def test_a_parser_keeps_its_properties_on_mangled_input(name, tmp_path):
    target, sample = TARGETS[name]
    dice = random.Random(name)
    for _ in range(60):
        target(mutated(dice, sample, most_repeats=200), tmp_path)
