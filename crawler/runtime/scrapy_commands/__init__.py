"""Replacements for Scrapy's own commands, named by the COMMANDS_MODULE setting."""
