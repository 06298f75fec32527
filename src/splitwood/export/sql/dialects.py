"""The engines that SQL is written for. Any other is refused, not guessed at."""

import math
import re
import sys

from splitwood.export.infix import as_ratio
from splitwood.export.sql.dialect import Dialect

LARGEST_POWER_OF_TWO = 2**62  # That is an integer to SQLite.
BACKSLASHED = {"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r"}
CONTROL = r"[\0-\x1f\x7f]"


class PostgreSQL(Dialect):
    def text(self, text: str) -> str:
        # An escape string reads the same whatever `standard_conforming_strings` is.
        return ("E" if "\\" in text else "") + super().text(text.replace("\\", "\\\\"))


class MySQL(Dialect):
    def text(self, text: str) -> str:
        # Hexadecimal reads the same with and without NO_BACKSLASH_ESCAPES.
        quoted = super().text(text)
        return f"_utf8mb4 X'{text.encode().hex()}'" if "\\" in text else quoted


class Oracle(Dialect):
    def text(self, text: str) -> str:
        # SQL*Plus takes what follows an ampersand for a variable, unless the literal ends there.
        return re.sub(r"&(?!'\Z)", "&' || '", super().text(text))


class BigQuery(Dialect):
    def table(self, table: str) -> str:
        """One pair of backticks may hold the whole path."""
        return super().table(".".join(f"`{part}`" for part in table.replace("`", "").split(".")))


class SQLite(Dialect):
    def exact(self, value: float) -> str:
        """SQLite misreads some decimals by a bit, so a cut is made from exact integers."""
        if math.isinf(value) or (abs(value) < 2**31 and value * 4 % 1 == 0):
            return repr(value).replace("inf", "9e999")
        if ratio := as_ratio(value):
            return "({} / {}.0)".format(*ratio)
        fraction, exponent = math.frexp(value)
        whole, rest = divmod(abs(exponent - 53), 62)
        factors = [str(int(fraction * 2**53)), *[str(LARGEST_POWER_OF_TWO)] * whole, str(2**rest)]
        factors[0] = f"CAST({factors[0]} AS REAL)"
        return f"({(' / ' if exponent < 53 else ' * ').join(factors)}) /* {value} */"


# The comparison fails for a word or for empty text, which would be cast to zero.
SQLITE_NUMBER = "CASE WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL) END"

DIALECTS = {
    "duckdb": Dialect(
        title="DuckDB",
        layout="row",
        as_number="NULLIF(CAST({0} AS DOUBLE), 'NaN')",
        as_text='CAST({0} AS TEXT) COLLATE "C"',
        as_trimmed="TRIM(CAST({0} AS TEXT), ' ') COLLATE \"C\"",
        as_microseconds="CAST(EPOCH_US({0}) AS DOUBLE)",
        is_boolean="TYPEOF({0}) = 'BOOLEAN'",
        as_instant=(
            "CASE WHEN TYPEOF({0}) = 'TIMESTAMP WITH TIME ZONE' "
            "THEN CAST(EPOCH_US({0}) AS DOUBLE) ELSE ERROR({1}) END"
        ),
        infinity="CAST('{0}Infinity' AS DOUBLE)",
        null="CAST(NULL AS INTEGER)",
        reads_decimals=True,
    ),
    "postgres": PostgreSQL(
        title="PostgreSQL",
        layout="row",
        fence=" OFFSET 0",
        unpacked="({0}).*",
        as_number="NULLIF(CAST({0} AS float8), 'NaN')",
        as_text='CAST({0} AS TEXT) COLLATE "C"',
        as_trimmed='TRIM(CAST({0} AS TEXT)) COLLATE "C"',
        as_microseconds="CAST(EXTRACT(EPOCH FROM {0}) * 1000000 AS float8)",
        as_instant=(
            "CAST(CASE WHEN pg_typeof({0}) = 'timestamptz'::regtype "
            "THEN CAST(EXTRACT(EPOCH FROM {0}) * 1000000 AS TEXT) ELSE {1} END AS float8)"
        ),
        double="{0}::float8",
        infinity="'{0}Infinity'::float8",
        null="CAST(NULL AS INTEGER)",
        reads_decimals=True,
        folds_case=False,
        longest_name=63,
        most_columns=1600,
    ),
    "sqlite": SQLite(
        title="SQLite",
        layout="subqueries",
        fence=" LIMIT -1 OFFSET 0",
        hint="NOT MATERIALIZED ",
        least="MIN",
        as_number=SQLITE_NUMBER,
        as_truth=(
            "CASE LOWER(TRIM({0})) WHEN 'true' THEN 1 WHEN 'false' THEN 0 "
            f"ELSE {SQLITE_NUMBER} END"
        ),
        as_text="CAST({0} AS TEXT) COLLATE BINARY",
        as_trimmed="TRIM({0})",
        # The date functions keep only milliseconds, so the fraction of a second is read apart.
        as_microseconds=(
            "CAST(STRFTIME('%s', SUBSTR({0}, 1, 19) || LTRIM(SUBSTR({0}, 20), '.0123456789')) "
            "* 1000000 + CASE WHEN SUBSTR({0}, 20) LIKE '.%' "
            "THEN CAST(ROUND(CAST(SUBSTR({0}, 20) AS REAL) * 1e6) AS INTEGER) ELSE 0 END AS REAL)"
        ),
        most_columns=2000,
    ),
    "mysql": MySQL(
        title="MySQL and MariaDB",
        fence=" LIMIT 18446744073709551615",
        as_number="{0}",
        as_truth="{0}",
        as_text="CAST(CONVERT({0} USING utf8mb4) AS BINARY)",
        as_trimmed="CAST(CONVERT(TRIM({0}) USING utf8mb4) AS BINARY)",
        quotes="``",
        not_in_names=r"[\0\U00010000-\U0010ffff]|\A\s|\s\Z",
        longest_name=64,
        most_columns=2500,
        most_stages=60,
    ),
    "spark": Dialect(
        title="Spark",
        exclude="EXCEPT",
        as_number="NANVL(CAST({0} AS DOUBLE), NULL)",
        as_text="CAST({0} AS STRING) COLLATE UTF8_BINARY",
        as_trimmed="TRIM(CAST({0} AS STRING)) COLLATE UTF8_BINARY",
        quotes="``",
        escapes=BACKSLASHED | {"$": "\\u0024"},  # Spark would substitute for ${name}.
        null="CAST(NULL AS INTEGER)",
        not_in_names=r"\0|\$\{",
        most_stages=40,  # Its analyser takes two passes a stage, and gives up after 100.
    ),
    "clickhouse": Dialect(
        title="ClickHouse",
        exclude="EXCEPT",
        as_number="IF(isNaN(toFloat64({0})), NULL, toFloat64({0}))",
        as_truth="toFloat64({0})",
        as_text="toString({0})",
        as_trimmed="TRIM(BOTH ' ' FROM toString({0}))",
        name_escapes={"\\": "\\\\"},
        escapes=BACKSLASHED,
    ),
    # The rest follow their vendors' manuals, and have not been run.
    "tsql": Dialect(
        title="T-SQL",
        as_number="{0}",
        as_trimmed="LTRIM(RTRIM(CAST({0} AS NVARCHAR(4000)))) COLLATE Latin1_General_100_BIN2",
        quotes="[]",
        string="N'{0}'",
        truths=("CAST(0 AS BIT)", "CAST(1 AS BIT)"),
        not_in_names=CONTROL + r"|[\U00010000-\U0010ffff]| \Z",
        not_in_text=CONTROL,
        longest_name=128,
        longest_text=3999,
        magnitudes=(sys.float_info.min, math.inf),
        most_stages=4,
        takes_arithmetic=False,
    ),
    "oracle": Oracle(
        title="Oracle",
        as_number="NANVL(TO_BINARY_DOUBLE({0}), NULL)",
        as_truth="{0}",
        as_trimmed="TRIM({0})",
        double="{0}d",
        truths=("0", "1"),
        not_in_names=CONTROL + '|["&]',
        not_in_text=CONTROL + r"|\A\Z",
        folds_case=False,
        longest_name=128,
        longest_text=4000,
        magnitudes=(1e-130, 1e126),
        most_stages=4,
        takes_arithmetic=False,
    ),
    "snowflake": Dialect(
        title="Snowflake",
        exclude="EXCLUDE",
        as_number="NULLIF(CAST({0} AS DOUBLE), 'NaN'::DOUBLE)",
        as_text="COLLATE(CAST({0} AS VARCHAR), 'utf8')",
        as_trimmed="COLLATE(TRIM(CAST({0} AS VARCHAR), ' '), 'utf8')",
        escapes=BACKSLASHED,
        double="'{0}'::DOUBLE",
        not_in_names=CONTROL,
        folds_case=False,
        longest_name=255,
        longest_list=1,  # IN takes no collation.
    ),
    "bigquery": BigQuery(
        title="BigQuery",
        exclude="EXCEPT",
        as_number="IF(IS_NAN(CAST({0} AS FLOAT64)), NULL, CAST({0} AS FLOAT64))",
        as_truth="CAST({0} AS INT64)",
        as_text="COLLATE(CAST({0} AS STRING), '')",
        as_trimmed="TRIM(COLLATE(CAST({0} AS STRING), ''), ' ')",
        quotes="``",
        escapes=BACKSLASHED,
        not_in_names=CONTROL + r'|[!"$()*,./;?@\[\\\]^`{}~]',
        longest_name=300,
        longest_query=1024 * 1000,
    ),
    "redshift": Dialect(
        title="Redshift",
        as_number="NULLIF(CAST({0} AS FLOAT8), 'NaN'::FLOAT8)",
        as_trimmed="COLLATE(BTRIM(CAST({0} AS VARCHAR(MAX)), ' '), 'case_sensitive')",
        double="'{0}'::FLOAT8",
        null="CAST(NULL AS INTEGER)",
        not_in_names=CONTROL,
        not_in_text=CONTROL + r"|\\",
        longest_name=127,
        most_columns=1600,
    ),
}
ALIASES = {"postgresql": "postgres", "mariadb": "mysql", "databricks": "spark"}
DIALECTS |= {alias: DIALECTS[name] for alias, name in ALIASES.items()}
