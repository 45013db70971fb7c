from _byline.crawler.policy.redirects import MAX_REDIRECTS, RedirectChain

START_URL = "https://example.org/a"
OTHER_URL = "https://example.org/b"


def test_redirect_chain_accepts_exactly_max_redirects():
    chain = RedirectChain([START_URL])
    urls = [f"{START_URL}/{index}" for index in range(MAX_REDIRECTS + 1)]
    assert [chain.try_append(url) for url in urls] == [True] * MAX_REDIRECTS + [False]
    assert chain.current_url == urls[-2]


def test_redirect_chain_allows_revisits_by_default():
    assert not RedirectChain([START_URL] * 5).is_loop(START_URL)


def test_redirect_chain_limits_visits_per_url():
    chain = RedirectChain([START_URL], max_visits_per_url=2)
    assert [chain.try_append(url) for url in (OTHER_URL, START_URL, OTHER_URL, START_URL)] == [True, True, True, False]
