"""Power: whom to call, the rules that classify customers, and their record."""

from datetime import timedelta

from duckgrove.pipelines.privacy import has_private_name
from duckgrove.pipelines.report import rules
from duckgrove.pipelines.report.language import Language
from duckgrove.pipelines.report.section import Row, Section, Tables, Trust

_CALLS_LISTED = 20
_RULES_LISTED = 60
_CLASSES_LISTED = 30
# By then another round of bills has gone out.
_SHELF_LIFE = timedelta(days=62)


def section(tables: Tables, say: Language) -> Section | None:
    status = tables.row("from results.power_model_status")
    calls = tables.rows("from results.arrears_worklist order by rank", limit=_CALLS_LISTED)
    if status is None and not calls:
        return None
    found = tables.rows(
        "from results.power_rules order by customers desc, rule_id", limit=_RULES_LISTED
    )
    conditions = _conditions(tables, say) if found else {}
    classes = tables.rows(
        """
        select class, predicts, count(*) as customers
        from results.power_classes
        where class is not null
        group by all
        order by customers desc, class
        """,
        limit=_CLASSES_LISTED,
    )
    quality = tables.rows(
        "from results.power_class_quality order by share desc, class", limit=_CLASSES_LISTED
    )
    for row in (*found, *classes, *quality):
        row.name = _class_name(row, say)
    for rule in found:
        rule.conditions = conditions.get(rule.rule_id, [])
    data = {
        "status": status,
        "calls": calls,
        "classes": classes,
        "rules": found,
        "root": rules.grow(
            sorted(found, key=lambda r: r.rule_id), say("All customers", "全部客户")
        ),
        "quality": quality,
        "models": tables.rows("from results.power_model_comparison order by accuracy desc, model"),
    }
    trust, evidence = _record(status, quality, bool(calls), say)
    as_of = tables.settings("power").as_of
    answer = _calls(tables, calls, say) + _classes(classes, say)
    answer = answer or [say("No customer could be classified.", "无法对客户分类。")]
    return Section(
        "power", say.term("power"), answer, trust, evidence, as_of and as_of + _SHELF_LIFE, data
    )


def _class_name(row: Row, say: Language) -> str:
    name = getattr(row, "class")
    return name if row.predicts == "class" else say.term(name)


def _calls(tables: Tables, calls: list[Row], say: Language) -> list[str]:
    owed = tables.row("""
        select count(*) as customers, sum(money_at_risk) as at_risk, sum(overdue_amount) as overdue
        from results.arrears_worklist
    """)
    if owed is None:
        return []
    if not calls:
        return [say("Nobody needs a call about arrears.", "没有需要催缴的客户。")]
    return [
        say(
            "Call the first {first} on the worklist, with {part} of the {total} at risk.",
            "请先联系催缴清单上的前 {first}：风险金额共 {total}，他们占 {part}。",
            first=say.count(len(calls), "customer", "customers", "位客户"),
            part=say.whole(sum(call.money_at_risk for call in calls)),
            total=say.whole(owed.at_risk),
        ),
        say(
            "The list has {customers}, and {overdue} is already overdue.",
            "清单共 {customers}，已逾期 {overdue}。",
            customers=say.count(owed.customers, "customer", "customers", "位客户"),
            overdue=say.whole(owed.overdue),
        ),
    ]


def _classes(classes: list[Row], say: Language) -> list[str]:
    if not classes:
        return []
    counts = (
        say("{n} as “{name}”", "“{name}”类 {n} 位", n=say.whole(row.customers), name=row.name)
        for row in classes[:5]
    )
    return [
        say(
            "By {basis}, the rules class {counts}{more}.",
            "规则按{basis}将客户分为：{counts}{more}。",
            basis=say.term(classes[0].predicts),
            counts=say.listed(counts),
            more=say(", and more", "等") * (len(classes) > 5),
        )
    ]


def _record(
    status: Row | None, quality: list[Row], has_calls: bool, say: Language
) -> tuple[Trust, list[str]]:
    evidence = [say.note(status.verdict) + say(".", "。")] if status else []
    unlearned = [row.name for row in quality if not row.is_learned and len(quality) > 1]
    if unlearned and status and status.accuracy is not None:
        evidence.append(
            say(
                "They cannot pick out: {names}.",
                "规则无法识别：{names}。",
                names=say.listed(unlearned),
            )
        )
    if has_calls:
        evidence.append(
            say(
                "The worklist rests on each account's own bills and payments.",
                "催缴清单依据的是各账户自己的账单和缴费记录。",
            )
        )
    if status is None or status.accuracy is None:
        return "untested", evidence
    return "good" if status.beats_baseline and not unlearned else "care", evidence


def _conditions(tables: Tables, say: Language) -> dict[int, list[str]]:
    tests = tables.groups(
        "rule_id",
        """
        select rule_id, words, terms[place] as term
        from staging.power_rule_terms
        inner join rules('models.power_tree') using (rule_id)
        order by rule_id, place
        """,
    )
    names = tables.groups(
        "feature",
        """
        select 'text:region_id' as feature, region_id as code, region as name from marts.power_dim_region
        union all
        select 'text:tariff_id', tariff_id, tariff from marts.power_dim_tariff
        """,
    )

    def worded(test: Row) -> str:
        feature = test.term["feature"]
        kind, _, column = feature.partition(":")
        if not has_private_name(column):
            if not say.is_chinese:
                return test.words
            if kind == "number":  # The step has worked out its units, and where unknowns go.
                subject, _, bounds = test.words.rpartition(" is ")
                is_ours = say.term(subject) != subject
                return (
                    say.term(subject) if is_ours else rules.name_column(column, say)
                ) + say.note(bounds)
        known = {row.code: row.name for row in names.get(feature, [])}
        subject = say.term(column) if known else rules.name_column(column, say)
        return rules.word(test.term, subject, known | {"(unknown)": say.term("unknown")}, say)

    return {rule_id: [worded(test) for test in rows] for rule_id, rows in tests.items()}
