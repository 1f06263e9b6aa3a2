import json
import re

import graphnmf as gn
from docs.reference import PAGE, render_page
from graphnmf.sweeps import PRESETS

TEXT = PAGE.read_text("utf-8")


def test_parameter_reference_is_up_to_date():
    assert render_page() == TEXT, "run `python -m docs.reference`"


def test_manual_lists_every_preset():
    text = PAGE.with_name("sensitivity.md").read_text("utf-8")
    assert all(f"| `{name}` |" in text for name in PRESETS)


def test_example_settings_file_is_valid():
    (example,) = re.findall(r"```json\n(.*?)```", TEXT, re.DOTALL)
    assert json.loads(gn.Settings.from_json(example).to_json()) == json.loads(example)
