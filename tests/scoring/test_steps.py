"""Tables are made when a step that reads them is, so each step must say exactly what it reads."""

import re
from datetime import UTC, datetime
from unittest import mock

from scenegrid.ledger.database import tables_named
from scenegrid.planning.estimate import estimate
from scenegrid.planning.owed import Options
from scenegrid.scoring.steps import scored_ledger


def tables_in(sql):
    sql = re.sub(r"--.*", "", sql)
    functions = re.findall(r"\b(\w+)\(", sql)
    its_own = re.findall(r"\b(\w+) AS (?:NOT )?(?:MATERIALIZED )?\(", sql)
    return tables_named(sql) - {*functions, *its_own}


def test_each_step_declares_exactly_the_tables_that_it_names(bench):
    bench.run()
    planned, ledger = scored_ledger(bench.project), scored_ledger(bench.project)
    estimate(planned, Options(), datetime.now(UTC))
    assert len(planned._known) > 40
    wrong = {}
    for step in planned._known:
        sql = step.work if isinstance(step.work, str) else sent_by(step, ledger)
        if (named := tables_in(sql) - {*step.makes, "error_rows"}) != set(step.reads):
            wrong[step.makes[0]] = named ^ set(step.reads)
    assert wrong == {}


def sent_by(step, ledger):
    """The queries of a step that is a function."""
    ledger.need(*step.makes)
    for table in step.makes:
        kind = ledger.value(
            f"SELECT table_type FROM information_schema.tables WHERE table_name = '{table}'"
        )
        ledger.connection.execute(f"DROP {kind.removeprefix('BASE ')} {table}")
    with mock.patch.object(ledger, "execute", wraps=ledger.execute) as execute:
        step.work(ledger)
    return "\n".join(call.args[0] for call in execute.call_args_list)
