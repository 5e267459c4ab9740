"""A command's --help: its options in titled groups, and an example."""

import click

_EXAMPLES = {
    "demo": "demo --http 127.0.0.1:8080",
    "learn": "learn reviews.csv --model model.json --text-field review --label-field stars",
    "predict": "predict posts.jsonl --model model.json --min-confidence 0.8",
    "evaluate": "evaluate reviews.csv --algorithm naive-bayes,blend --folds 5",
    "inspect": "inspect model.json --top 5",
    "unlearn": "unlearn wrong.jsonl --to negative --model model.json",
    "drop-label": "drop-label spam --model model.json",
    "rename-label": "rename-label postive positive --model model.json",
    "erase": "erase 1234 --model model.json",
    "merge": "merge january.json february.json --model model.json",
    "distill": "distill posts.jsonl --model model.json --out fast.json",
    "export": "export model.json public.json",
    "publish": "publish reviews.csv --brokers localhost:9092 --topic streamtext.examples",
    "serve": "serve --model model.json --brokers localhost:9092 --http 127.0.0.1:8080",
    "skip": "skip --model model.json --topic examples --partition 0 --from 120 --to 125",
    "analyze": "analyze reviews.csv --html report.html",
    "similar": 'similar reviews.csv "late delivery" --top 5',
    "import-goml": "import-goml goml.json --model model.json --labels negative,positive",
    "completion": "completion bash > ~/.local/share/bash-completion/completions/streamtext",
}


class Command(click.Command):
    """A plain command, with more parameters and this help."""

    def __init__(self, name: str, plain: click.Command, more: list[click.Parameter]) -> None:
        parameters = [*plain.params, *more]
        super().__init__(name, dict(plain.context_settings), plain.callback, parameters, plain.help)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if example := _EXAMPLES.get(str(self.name)):
            with formatter.section("Example"):
                formatter.write(f"  streamtext {example}\n")  # unwrapped, so that it can be copied
        groups: dict[str, list[tuple[str, str]]] = {"Options": []}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                groups.setdefault(getattr(parameter, "title", None) or "Options", []).append(row)
        for title, rows in groups.items():
            with formatter.section(title):
                formatter.write_dl(rows)
