import json


def get_diagram(page):
    return json.loads(page.get_view("sequence")["diagram"])


def test_periods_show_named_events_and_reject_invalid_bounds(app):
    page = app("communities", sample="advice").open_tab("Compare", "Periods")
    assert get_diagram(page)["titles"] == ["2019–2021", "2022–2024"]
    assert any(
        "Sales" in text and "merge" in text for text in page.get_table("event")["description"]
    )
    page.set_widget("text_input", "Or their bounds", "1990..1991, 2020")
    assert "No link falls" in page.app_test.error[0].value


def test_scan_marks_the_current_level(app):
    diagram = get_diagram(app("communities", sample="flights").open_tab("Compare"))
    assert diagram["titles"][diagram["current"]] == "k = 5 (auto)"
