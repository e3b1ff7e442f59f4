"""A table that holds no talk, such as a codebook, as plain cells."""

from pathlib import Path

from minicrf.errors import MinicrfError
from minicrf.messages import printable
from minicrf.transcripts import sources
from minicrf.transcripts.formats import delimited, excel
from minicrf.transcripts.table import Options, Row


def read(path: Path) -> list[Row]:
    """The rows of a CSV or TSV file, or of a workbook's first sheet."""
    try:
        source = sources.Source(sources.load(path), Options(), path.suffix.lower())
        return list(
            next(iter(excel.sheets(source).values()), []) if source.is_zip else delimited.cells(source)
        )
    except MinicrfError as error:
        raise MinicrfError(f"{printable(str(path))}: {error}") from error
