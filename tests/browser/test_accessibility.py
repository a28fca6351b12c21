"""axe-core's WCAG 2 A and AA rules, which include a text contrast of 4.5:1, on every page."""

import pytest

from pages._ui.common.layout import PAGE_LINKS
from tests.browser.harness import PROJECT_ROOT, wait_for_script_idle

AXE_PATH = PROJECT_ROOT / "node_modules/axe-core/axe.min.js"
FIND_VIOLATIONS_SCRIPT = """async () => {
  // A colour is measured only after its transition has ended.
  const transitions = document.getAnimations().filter((item) => item instanceof CSSTransition);
  await Promise.allSettled(transitions.map((transition) => transition.finished));
  const { violations } = await axe.run({ runOnly: ["wcag2a", "wcag2aa"] });
  return violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}"""

pytestmark = pytest.mark.skipif(not AXE_PATH.exists(), reason="npm install has not been run")


def find_violations(page):
    page.get_by_role("progressbar").first.wait_for(state="hidden")
    wait_for_script_idle(page)
    page.evaluate(AXE_PATH.read_text(encoding="utf-8"))
    return page.evaluate(FIND_VIOLATIONS_SCRIPT)


@pytest.mark.parametrize(("color_scheme", "locale"), [("light", "en-GB"), ("dark", "zh-CN")])
@pytest.mark.parametrize("page_name", PAGE_LINKS)
def test_page_has_no_accessibility_violation(page_factory, page_name, color_scheme, locale):
    path = "" if page_name == "home" else page_name.capitalize()
    page = page_factory(path, color_scheme=color_scheme, locale=locale, reduced_motion="reduce")
    assert find_violations(page) == []
