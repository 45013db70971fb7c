"""The item pipelines that every outcome passes through, in order: `extraction`, `links`, `storage`."""
