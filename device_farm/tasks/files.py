"""Loads templates from task files."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from pydantic import PlainValidator, ValidationError

from device_farm.errors import InputError
from device_farm.tables import TABLES
from device_farm.tasks.foreign import instructions
from device_farm.tasks.foreign.phoneshell import PhoneshellFile
from device_farm.tasks.hooks import locate
from device_farm.tasks.schema import TaskFile, TemplateSpec
from device_farm.tasks.template import Template
from device_farm.user_files import user_path
from device_farm.yaml_files import SUFFIXES, Schema, explain, place_in, read_yaml, yaml_named
from device_farm.yaml_syntax import MAX_DEPTH

BUILTIN = "builtin"
"""Stands for the folder of tasks that ship with the virtual phone; `builtin/chinese` for those in Chinese."""
_BUILTIN_FOLDER = Path(__file__).parents[1] / "sim" / "tasks"

_ONLY_OURS = TemplateSpec.model_fields.keys() - PhoneshellFile.model_fields.keys()

_Files = dict[Path, TaskFile]


def load_templates(sources: Iterable[str | Path]) -> list[Template]:
    """The templates in some files, folders of files, or `builtin`."""
    sources = list(sources)
    read: _Files = {}
    templates: dict[str, Template] = {}
    for path in {path.resolve(): path for source in sources for path in _files(source)}.values():
        shared = _merge(_with_includes(path, read, (), {}).values())
        for at, spec in enumerate(read[path.resolve()].templates):
            try:
                if spec.id in templates:
                    raise ValueError("two templates have this id; rename one")
                templates[spec.id] = Template(spec, shared)
            except ValueError as error:
                where = path if _is_a_table(path) else place_in(path, "templates", at)
                problem = explain(error)[1] if isinstance(error, ValidationError) else error
                raise InputError(f"{where}: {spec.id}: {problem}") from error
    if not templates:
        raise InputError(f"No templates in {', '.join(map(str, sources))}; list them under `templates:`")
    return list(templates.values())


def is_builtin(source: str | Path) -> bool:
    return source in (BUILTIN, f"{BUILTIN}/chinese")


def _files(source: str | Path) -> list[Path]:
    path = _BUILTIN_FOLDER / str(source)[len(BUILTIN) + 1 :] if is_builtin(source) else user_path(source)
    if not path.is_dir():
        return [path]
    visible = (file for file in path.iterdir() if not file.name.startswith("."))
    return sorted(file for file in visible if file.suffix.lower() in SUFFIXES)


def _is_a_table(path: Path) -> bool:
    return path.suffix.lower() in TABLES


def _with_includes(path: Path, read: _Files, through: tuple[Path, ...], parts: _Files) -> _Files:
    """Adds a file to `parts`, after all that it includes."""
    real = path.resolve()
    if real in through:
        raise InputError(f"{path} includes itself")
    if len(through) > MAX_DEPTH:
        raise InputError(f"{through[0]}: its includes nest more than {MAX_DEPTH} files deep")
    if real in parts:
        return parts
    if real not in read:
        try:
            read[real] = _with_hooks(_read(path, read, (*through, real)), path.parent)
        except ValueError as error:
            raise InputError(f"{path}: {error}") from error
    for at, name in enumerate(read[real].include):
        included = _BUILTIN_FOLDER / "phone.yaml" if name == BUILTIN else path.parent / name
        if not os.path.isfile(included):  # noqa: PTH113  Path.is_file raises for a name that is too long.
            raise InputError(f"{place_in(path, 'include', at)}: there is no file {included} to include")
        _with_includes(included, read, (*through, real), parts)
    parts[real] = read[real]
    return parts


def _read(path: Path, read: _Files, through: tuple[Path, ...]) -> TaskFile:
    """A table's tasks share what the YAML file of the same name gives."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(f'{path} is a workbook; save its sheet as "CSV UTF-8"')
    if not _is_a_table(path):
        return read_yaml(path, Annotated[TaskFile, PlainValidator(_in_either_format)])  # type: ignore[arg-type]
    shared = [file.absolute() for file in (instructions.APPS, yaml_named(path.parent, path.stem)) if file]
    apps = _merge(part for file in shared for part in _with_includes(file, read, through, {}).values()).apps
    return TaskFile(include=tuple(map(str, shared)), templates=instructions.read_instructions(path, apps))


def _in_either_format(given: Any) -> TaskFile:
    fits = PhoneshellFile.fits(given)
    if isinstance(given, list) or (fits and given.keys() & _ONLY_OURS):
        raise ValueError("a task file lists its tasks under `templates:`, each starting with `- id: NAME`")
    if fits:
        return PhoneshellFile.model_validate(given).as_ours()
    return TaskFile.model_validate(given)


def _with_hooks(node: Any, folder: Path) -> Any:
    """Makes every `call` a whole path, as the file that includes this one may lie elsewhere."""
    if isinstance(node, tuple):
        return tuple(_with_hooks(child, folder) for child in node)
    if isinstance(node, dict):
        return {key: _with_hooks(child, folder) for key, child in node.items()}
    if not isinstance(node, Schema):
        return node
    given = {name: getattr(node, name) for name in node.model_fields_set}
    if given.get("call"):
        return node.model_copy(update={"call": locate(given["call"], folder)})
    return node.model_copy(update=_with_hooks(given, folder))


def _merge(files: Iterable[TaskFile]) -> TaskFile:
    merged = TaskFile()
    for file in files:
        merged = TaskFile.model_construct(
            apps=merged.apps | file.apps,
            needs=merged.needs + file.needs,
            models=file.models or merged.models,
            platforms=file.platforms or merged.platforms,
            phone_tags=merged.phone_tags + file.phone_tags,
            accounts=merged.accounts if file.accounts is None else file.accounts,
            risk=file.risk or merged.risk,
            start=merged.start + file.start,
            pools=merged.pools | file.pools,
            probes=merged.probes | file.probes,
            may_change=merged.may_change | file.may_change,
            setup=merged.setup + file.setup,
            teardown=file.teardown + merged.teardown,
            provocations=merged.provocations + file.provocations,
        )
    return merged
