"""A skill is a set of text files, identified by their content. Bounded edits make a new one."""

import json
from pathlib import Path

from ..data.files import find_files
from ..runtime.atomic import write_text
from ..runtime.errors import UserError
from .records import RuleError, Stored, StrictRecord, digest, read_record, read_text

DEFAULT_SKILL = Path(__file__).with_name("default_skill")
MAX_EDITS = 6
MAX_CHANGED_CHARACTERS = 12_000
MAX_SKILL_CHARACTERS = 400_000


class Edit(StrictRecord):
    file: str
    find: str
    replace: str


class Skill(Stored):
    files: dict[str, str]
    papers: tuple[str, ...] = ()
    """Hashes of the papers that proposed or selected this skill or its ancestors. No part of its identity."""

    @property
    def id(self) -> str:
        return digest(json.dumps(self.files, sort_keys=True))[:16]

    def listing(self) -> str:
        return "\n\n".join(
            f'<file name="{name}">\n{text}</file>' for name, text in sorted(self.files.items())
        )

    def edited(self, edits: tuple[Edit, ...]) -> "Skill":
        """Apply the edits in order, or none of them. They act on this record and never on the disk."""
        problems = []
        if len(edits) > MAX_EDITS:
            problems.append(f"there are {len(edits)} edits; the limit is {MAX_EDITS}")
        if (changed := sum(len(edit.find) + len(edit.replace) for edit in edits)) > MAX_CHANGED_CHARACTERS:
            problems.append(
                f"{changed:,} characters are removed or inserted; the limit is {MAX_CHANGED_CHARACTERS:,}"
            )
        files = dict(self.files)
        for number, edit in enumerate(edits, 1):
            text = files.get(edit.file)
            if text is None:
                problems.append(f"edit {number}: the skill has no file {edit.file!r}")
            elif not edit.find or edit.find not in text:
                problems.append(f"edit {number}: its find text is not in {edit.file}")
            elif text.find(edit.find) != text.rfind(edit.find):
                problems.append(f"edit {number}: its find text occurs more than once in {edit.file}")
            else:
                files[edit.file] = text.replace(edit.find, edit.replace)
        if problems:
            raise RuleError("The edits are invalid", problems)
        return Skill(files=files, papers=self.papers)


def read_skill(path: Path = DEFAULT_SKILL) -> Skill:
    """Read a folder of .md and .txt files, or an archived snapshot."""
    if path.is_dir():
        found = find_files(path, (".md", ".txt"), recursive=True)
        skill = Skill(files={file.relative_to(path).as_posix(): read_text(file) for file in found})
    else:
        skill = read_record(Skill, path)
    if not skill.files:
        raise UserError(f"{path}: a skill needs at least one .md or .txt file")
    if sum(map(len, skill.files.values())) > MAX_SKILL_CHARACTERS:
        raise UserError(f"{path}: a skill may hold at most {MAX_SKILL_CHARACTERS:,} characters")
    return skill


def unpack_skill(skill: Skill, folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder}: not empty; choose a new folder")
    for name in skill.files:
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise UserError(f"the skill's file {name!r} would lie outside {folder}")
    for name, text in skill.files.items():
        write_text(folder / name, text)
