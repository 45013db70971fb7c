"""The crawl frontier: URL queue, leases, hosts, sites and workers."""
