from playwright.sync_api import expect

FILES = {
    "veritable.yaml": "",
    "models/big.sql": "SELECT amount FROM orders WHERE amount > 100 AND note <> '</script><b>'",
    "models/twice.sql": "SELECT amount * 2 AS amount FROM orders",
    "models/idle.sql": "SELECT 1 AS n",
    "shop.vt.yaml": """
        big:
          model: big
          inputs: {orders: [{amount: 5, note: a}, {amount: 150, note: a}]}
          outputs: {query: [{amount: 150}]}
        twice: {model: twice, inputs: {orders: [{amount: 5}]}, outputs: {query: [{amount: 10}]}}
        """,
}


def test_the_site_shows_scores_and_survivors(page, project):
    report = project.folder.parent / "report"
    assert project.write(FILES).veritable("mutate", "--report", report, "--min-score", "60").returncode == 1
    page.goto((report / "index.html").as_uri())
    expect(page.locator("#verdict")).to_have_text("Score 50%, under 60%")
    expect(page.locator("#mutants tbody tr")).to_have_text(
        [
            "bigmodels/big.sql33.3%2 of 6",
            "twicemodels/twice.sql100%2 of 2",
            "idlemodels/idle.sqlNot scored, as no selected test runs it",
        ]
    )
    expect(page.locator("#mutants mark")).to_have_text([">", "100", "note <> '</script><b>'", "'</script><b>'"])
    first = page.locator("#mutants .diagnostic").first
    expect(first).to_contain_text("models/big.sql:1:40")
    expect(first).to_contain_text("test a row where amount is exactly 100")

    page.get_by_role("link", name="big", exact=True).click()
    expect(page.locator("#mutants tbody tr")).to_have_count(1)
    page.locator("#to-tests").click()
    expect(page.locator("#shown")).to_have_text("2 tests")


def test_a_report_of_tests_has_no_mutants(page, open_shop):
    open_shop("#view=mutants")
    expect(page.locator("#tests")).to_be_visible()
    expect(page.locator("#to-mutants")).to_be_hidden()
