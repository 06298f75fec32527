"""From the bytes of a CSV or TSV file to a grid of text cells."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from splitwood.data.files.limits import check_size
from splitwood.data.files.options import ReadOptions
from splitwood.errors import SplitwoodError, notify

TOP_ROWS = 100  # How far down we look to learn a file's layout.
_TOP_CHARACTERS = 200_000
_SEPARATORS = "\t;|,"  # The comma loses ties, as it also occurs in numbers and names.
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # Of .xlsx, as of any zip, and of .xls.
_QUOTED = r'(?:"[^"]*+")++'


@dataclass(frozen=True)
class Grid:
    """Every row of a file, titles and blank rows included."""

    cells: pl.DataFrame
    widths: pl.Series  # The cells that each row really had, before polars padded it.
    separator: str
    offset: int = 0  # The rows of the file that came before these.


def split_cells(data: bytes, label: str, options: ReadOptions, offset: int = 0) -> Grid:
    text = decode_text(data, label, options.encoding)
    if not text.endswith("\n"):
        text += "\n"
    separator = mark = options.separator or _likeliest_separator(text, label)
    if separator == "spaces":
        gaps = rf"(?m)(?<!\S)({_QUOTED})|^[ \t]+|[ \t]++(?=\r?$)|([ \t]+)"
        text, mark = re.sub(gaps, lambda gap: gap[1] or (" " if gap[2] else ""), text), " "
    if not _is_standard(text, mark):
        text = _standardised(text, mark, label, offset)
    encoded = text.encode(errors="backslashreplace")
    widths = _row_widths(encoded, mark)
    widest = max(widths.head((options.header_row or 0) + TOP_ROWS))
    check_size(label, len(widths) - 1, widest, len(encoded))
    cells = pl.read_csv(
        b"\n" + encoded,  # Else polars takes a header such as `x^2` for the start of a zlib stream.
        has_header=False,
        separator=mark,
        schema={str(i): pl.String for i in range(widest)},
        missing_columns="insert",
        truncate_ragged_lines=True,  # The layout refuses such rows, by their widths.
    )
    return Grid(cells.slice(1), widths, separator, offset)


def decode_text(data: bytes, label: str, encoding: str | None) -> str:
    if data.startswith(_WORKBOOK_STARTS):
        raise SplitwoodError(
            f"{label} is an Excel workbook or a zip archive, not text. End a workbook's name "
            "with .xlsx or .xls, or save it as CSV; unzip an archive."
        )
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except UnicodeError as error:
            raise not_text(label, encoding) from error
    from charset_normalizer import from_bytes

    # Its statistics misjudge short files. With a sample of one byte, it checks only validity.
    match = from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=100,
        preemptive_behaviour=False,
        enable_fallback=False,
    ).best()
    if match is None:
        raise not_text(label)
    if match.encoding == "cp1252":
        notify(f"{label} was read as Windows-1252. If letters look wrong, give --encoding.")
    return str(match).removeprefix("\ufeff")


def not_text(label: str, encoding: str | None = None) -> SplitwoodError:
    return SplitwoodError(
        f"{label} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
        "Save it as CSV or Parquet, or name its encoding with --encoding."
    )


def _likeliest_separator(text: str, label: str) -> str:
    """The separator that cuts the most of the top rows into the same number of cells."""
    if declared := re.match(r'"?sep=([\t !#-~])"?\s', text):  # Excel's own convention.
        return declared[1]
    top = re.sub(rf"(?<![^\s{_SEPARATORS}]){_QUOTED}", "x", text[:_TOP_CHARACTERS])
    lines = re.findall(r"[^\r\n]+", top)[:TOP_ROWS]

    def agreement(separator: str) -> tuple[bool, int, bool]:
        widths = [line.count(separator) for line in lines]
        usual = Counter(filter(None, widths)).most_common(1)
        width, agreeing = usual[0] if usual else (-1, 0)
        return 0 < agreeing == len(widths), agreeing, widths[:1] == [width]

    best = max(_SEPARATORS, key=agreement)
    _, agreeing, from_the_top = agreement(best)
    if from_the_top or agreeing > len(lines) / 3:  # A stray semicolon is not a separator.
        return best
    # Two words in each row may as well be one column, such as `full name` or `36 months`.
    words = {len(line.split()) for line in lines[1:]}
    if len(words) == 1 and len(lines) > 2 and min(*words, len(lines[0].split())) > 2:
        return "spaces"
    return "\t" if label.lower().endswith((".tsv", ".tsv.gz")) else ","


def _is_standard(text: str, separator: str) -> bool:
    """Whether quotes and line ends follow RFC 4180, outside which polars promises nothing."""
    if '"' not in text and "\r" not in text:
        return True
    mark = rf"\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"]|"")*"|[^"\r\n{mark}]*)'
    return bool(pl.Series([text]).str.contains(rf"\A(?:{cell}(?:{mark}|\r?\n))*\z").item())


def _standardised(text: str, separator: str, label: str, offset: int) -> str:
    """Quote the cells that hold an inch mark, and drop the spaces outside quotes and the lone CRs.

    A quoted cell is matched whole and put back as it was, so no valid cell can change.
    """
    ends, pad = re.escape(separator) + r"\r\n", "" if separator == " " else " *+"
    quoted, bare = f"{pad}({_QUOTED}){pad}(?=[{ends}])", f'([^{ends}"]*+"[^{ends}]*)'
    pattern = re.compile(rf"(?<![^{ends}])(?:{quoted}|{bare})|\r++\n|\r")

    def standard(found: re.Match[str]) -> str:
        if found[2] is None:
            return found[1] or "\n"
        if found[2].lstrip(" ").startswith('"'):
            before = pattern.sub(standard, text[: found.start()]).encode()
            raise SplitwoodError(
                f"{label}, row {offset + len(_row_widths(before, separator)) + 1}: "
                'a quote (") opens a cell but does not close it. Close it, or double a quote '
                "inside the cell. If the file is cut off, copy it again; if its cells were "
                "wrongly split, give --separator."
            )
        return '"' + found[2].replace('"', '""') + '"'

    return pattern.sub(standard, text)


def _row_widths(encoded: bytes, separator: str) -> pl.Series:
    """Count each row's cells from its separators outside quotes."""
    others = bytes(set(range(256)) - set(f'"\n{separator}'.encode()))
    skeleton = re.sub(rb'"[^"]*"', b"", encoded.translate(None, others).replace(b'""', b""))
    ends = np.flatnonzero(np.frombuffer(skeleton, np.uint8) == ord("\n"))
    return pl.Series(np.diff(ends, prepend=-1))
