from prlib.xml_text import replace_xml_unsafe


def test_forbidden_characters_are_replaced_in_nested_data():
    data = {"key\x01": ["张三\ud800", 3, None]}
    assert replace_xml_unsafe(data) == {"key\ufffd": ["张三\ufffd", 3, None]}


def test_line_breaks_and_tabs_are_replaced_only_in_single_line_mode():
    assert replace_xml_unsafe("a\tb\r\n") == "a\tb\r\n"
    assert replace_xml_unsafe("a\tb\r\n", single_line=True) == "a\ufffdb\ufffd\ufffd"
