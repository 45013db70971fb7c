import pytest

from _byline.crawler.policy.interstitials import detect_interstitial

SITE = "https://example.org"


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("/story", "https://consent.example.net/?id=1", "consent"),
        ("/story", f"{SITE}/cookie-wall", "consent"),
        ("/story", f"{SITE}/privacy?return=%2Fstory", "consent"),
        ("/story", f"{SITE}/users/sign_in", "login"),
        ("/story", f"{SITE}/wp-login.php", "login"),
        ("/story", f"{SITE}/subscribe?from=/story", "login"),
        ("/story", f"{SITE}/age-of-consent-debate", None),
        ("/terms", f"{SITE}/privacy", None),
        ("/login", f"{SITE}/login/", None),
        ("/fines-rise-again", f"{SITE}/gdpr/fines-rise-again", None),
    ],
)
def test_detect_interstitial_classifies_redirect(source, target, expected):
    assert detect_interstitial(SITE + source, target) == expected
