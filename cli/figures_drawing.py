"""The `figures` actions on one paper or contract."""

import json
from argparse import Namespace

from ..figures.compiler import compile_prompt
from ..figures.contract import Contract, bind
from ..figures.records import dump_record, read_record
from ..figures.skill import DEFAULT_SKILL, read_skill
from ..figures.source import read_source
from ..figures.validator import read_contract, validate
from ..runtime.errors import UserError
from .figures import FORMATS
from .figures_common import open_run, write_outputs


def run_draw(arguments: Namespace) -> None:
    contract = read_contract(arguments.input) if arguments.input.suffix.lower() == ".json" else None
    if contract and not arguments.image_model:
        from ..figures.render import render

        drawn = render(contract, arguments.format or FORMATS, arguments.columns)
        files = {arguments.out / f"{arguments.input.stem}.{name}": content for name, content in drawn.items()}
        write_outputs(files, arguments.force)
        print(*files, sep="\n")
        return

    from ..figures.learning.studio import draw_contract, draw_paper

    if arguments.format or arguments.columns:
        raise UserError("--format and --columns apply when the built-in renderer is given a contract")
    if contract:
        folder = draw_contract(open_run(arguments), contract)
    else:
        paper = read_source(arguments.input)
        if not arguments.model:
            raise UserError(
                "designing from a paper needs --model and --base-url; a contract (.json) needs neither"
            )
        folder = draw_paper(open_run(arguments), paper, read_skill(arguments.skill or DEFAULT_SKILL))
    print(*sorted(path for path in folder.glob("[!.]*") if path.name != "figure.json"), sep="\n")


def run_check(arguments: Namespace) -> int:
    from ..data.images import load_image
    from ..figures.check import check
    from ..figures.reading import FigureReader

    contract = read_contract(arguments.contract)
    result = check(FigureReader().read(load_image(arguments.image)), contract)
    print(json.dumps(result.to_json(), ensure_ascii=False, indent=2) if arguments.json else result)
    return 0 if result.passed else 1


def run_validate(arguments: Namespace) -> None:
    source = read_source(arguments.source) if arguments.source else None
    contract = read_contract(arguments.contract, source, arguments.scope)
    evidence = f"{len(contract.evidence)} passages" if contract.source else "bound to no paper"
    print(
        f"{arguments.contract} is valid: {len(contract.nodes)} nodes, {len(contract.edges)} edges, {evidence}"
    )


def run_compile(arguments: Namespace) -> None:
    print(compile_prompt(read_contract(arguments.contract)), end="")


def run_blocks(arguments: Namespace) -> None:
    print(read_source(arguments.paper).listing())


def run_bind(arguments: Namespace) -> None:
    draft = read_record(Contract, arguments.contract)
    contract = bind(draft, read_source(arguments.paper), draft.scope)
    print(dump_record(validate(contract, subject=str(arguments.contract))), end="")
