from playwright.sync_api import expect


def test_the_login_page_loads_cleanly_with_the_labs_styles(live_url, page):
    page.goto(live_url)

    expect(page.get_by_role("button", name="Log in")).to_be_visible()
    assert page.evaluate("getComputedStyle(document.documentElement).getPropertyValue('--lab-radius')")
