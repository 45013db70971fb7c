"""Filter options shared by the commands that select pages."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from _byline.extract.page import KINDS, OPT_OUTS

if TYPE_CHECKING:
    from _byline.crawler.bulk.selection import PageSelection

TableFormat = Literal["table", "jsonl", "csv"]

SiteOption = Annotated[list[str] | None, typer.Option("--site", metavar="SITE", help="Only this site. Repeatable.")]
AuthorOption = Annotated[
    str | None, typer.Option("--author", metavar="NAME", help="Only this author, or authors whose name contains NAME.")
]
SinceOption = Annotated[
    str | None,
    typer.Option("--since", metavar="DATE", help="Published on or after: 2027-01-04, 4 Jan 2027, yesterday, 7d."),
]
UntilOption = Annotated[str | None, typer.Option("--until", metavar="DATE", help="Published on or before DATE.")]
LanguageOption = Annotated[
    list[str] | None, typer.Option("--language", metavar="CODE", help="Only this language, such as en or zh.")
]
KindOption = Annotated[
    list[str] | None, typer.Option("--kind", metavar="KIND", help=f"Only this kind of page: {', '.join(KINDS)}.")
]
LicenseOption = Annotated[
    list[str] | None,
    typer.Option(
        "--license", metavar="NAME", help="Only this licence: cc-by, cc-by-sa, cc0, a part of its URL, or any."
    ),
]
ExcludeOptOutOption = Annotated[
    list[str] | None,
    typer.Option(
        "--exclude-opt-out", metavar="USE", help=f"Omit pages that reserve USE: {', '.join(OPT_OUTS)} or any."
    ),
]
CategoryOption = Annotated[
    str | None, typer.Option("--category", metavar="NAME", help="Only this category of the topic.")
]
OnTopicOption = Annotated[
    bool | None,
    typer.Option("--on-topic/--off-topic", help="Only on-topic or only off-topic pages.", show_default=False),
]
UniqueOption = Annotated[bool, typer.Option("--unique", help="One page of each group of near-duplicates.")]
FormatOption = Annotated[TableFormat, typer.Option("--format", "-f", case_sensitive=False, help="Output format.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Skip the confirmation prompt.")]

# The unparsed value of each filter option by parameter name, for `crawler.filters` to parse.
PageFilterValues = dict[str, Any]
_PAGE_FILTER_PARAMETERS = [
    Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
    for name, annotation, default in (
        ("site", SiteOption, None),
        ("author", AuthorOption, None),
        ("since", SinceOption, None),
        ("until", UntilOption, None),
        ("language", LanguageOption, None),
        ("kind", KindOption, None),
        ("category", CategoryOption, None),
        ("on_topic", OnTopicOption, None),
        ("unique", UniqueOption, False),
    )
]


def build_page_selection(**filter_values: Any) -> PageSelection | None:
    """Return the selection for the filter options of `extract` and `import`, or None if none is set."""
    if all(value is None for value in filter_values.values()):
        return None
    from _byline.crawler.bulk.selection import PageSelection
    from _byline.crawler.filters import build_page_filter

    return PageSelection(build_page_filter(**filter_values))


def add_page_filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap `command` so that Typer sees one option per page filter instead of its `filter_values` parameter.

    The wrapper collects the values of those options and passes them as `filter_values`.
    """

    @wraps(command)
    def collect_filter_values(**options: Any) -> None:
        filter_values = {parameter.name: options.pop(parameter.name) for parameter in _PAGE_FILTER_PARAMETERS}
        command(filter_values=filter_values, **options)

    original_signature = signature(command)
    parameters = [
        replacement
        for original in original_signature.parameters.values()
        for replacement in (_PAGE_FILTER_PARAMETERS if original.name == "filter_values" else [original])
    ]
    collect_filter_values.__signature__ = original_signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return collect_filter_values
