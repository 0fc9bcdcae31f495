"""docs/reference.md, which `make docs` writes."""

from duckgrove.udf.reference.listing import describe_functions

_OPENING = """# Function reference

`from grove_functions()` returns this page as rows: `name`, `arguments`, `description`, `example` and
`options`. Each option there has its `algorithms`, `default` and `description`. The examples run on the
sample. [Functions](functions.md) has the rules that they share.

<!-- Written by `make docs` from duckgrove/udf/reference/entries.toml. -->"""


def reference_page() -> str:
    parts = [_OPENING]
    for each in describe_functions():
        parts += [f"## {each.name}", f"`{each.name}({each.arguments})`", each.description]
        if names := dict.fromkeys(f"`{option['name']}`" for option in each.options):
            parts.append(f"Options: {', '.join(names)}.")
        parts.append(f"```sql\n{each.example};\n```")
    return "\n\n".join(parts)


if __name__ == "__main__":
    print(reference_page())
