from tests.crawl_helpers import create_private_ca_context, get_stored_pages, run_crawl
from tests.mockserver import MockSite, make_article

ROUTES = {"/": make_article("Story")}


def test_ca_file_applies_to_its_site_only_and_hostname_is_verified(tmp_path):
    (tmp_path / "general").mkdir()
    private, general = create_private_ca_context(tmp_path), create_private_ca_context(tmp_path / "general")
    with (
        MockSite(ROUTES, ssl_context=private) as configured_site,
        MockSite(ROUTES, ssl_context=private) as without_entry,
        MockSite(ROUTES, ssl_context=private, address="127.0.0.2") as wrong_name,
        MockSite(ROUTES, ssl_context=general) as by_environment,
    ):
        toml = "".join(f'[sites."{site.host}"]\nca_file = "ca.pem"\n' for site in (configured_site, wrong_name))
        seeds = [site.get_url() for site in (configured_site, without_entry, wrong_name, by_environment)]
        run_crawl(tmp_path, *seeds, toml=toml, env={"SSL_CERT_FILE": str(tmp_path / "general" / "ca.pem")})
    assert set(get_stored_pages(tmp_path, configured_site)) == set(get_stored_pages(tmp_path, by_environment)) == {"/"}
    assert not without_entry.requests and not wrong_name.requests
