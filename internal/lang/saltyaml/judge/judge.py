"""Reads a JSON list of cases, and writes what Salt makes of each."""

import copy
import functools
import json
import logging
import os
import runpy
import struct
import sys
import tempfile
from typing import Any
from unittest import mock

import jinja2  # type: ignore[import-not-found]
import salt.config
import salt.loader
import salt.output
import salt.utils.jinja
import salt.utils.yaml
import salt.utils.yamlloader
import yaml as pyyaml  # type: ignore[import-untyped]


def typed(value: Any) -> str:
    """Spells a value so that its types and its order can be compared."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{typed(k)}:{typed(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(typed, value)) + "]"
    if isinstance(value, str):
        return "s" + value.encode().hex()
    if isinstance(value, float):
        return "nan" if repr(value) == "nan" else "f" + struct.pack(">d", value).hex()
    return repr(value).lower()


def yaml(text: str) -> str:
    return typed(salt.utils.yaml.safe_load(text))


@functools.lru_cache(maxsize=1)
def loader_without_libyaml() -> Any:
    with mock.patch("yaml.CSafeLoader", pyyaml.SafeLoader, create=True):
        return runpy.run_path(salt.utils.yamlloader.__file__)["SaltYamlSafeLoader"]


def either_parser(text: str) -> str:
    """Fails only if Salt cannot load the YAML with libyaml, nor with PyYAML's own parser."""
    try:
        salt.utils.yaml.safe_load(text)
    except Exception:
        pyyaml.load(text, Loader=loader_without_libyaml())
    return ""


def jinja_syntax(source: str) -> str:
    """Parses a template with Salt's extensions, and runs none of it."""
    extensions = ["jinja2.ext.do", "jinja2.ext.loopcontrols", salt.utils.jinja.SerializerExtension]
    jinja2.Environment(extensions=extensions).parse(source)
    return ""


def tree(case: dict[str, Any]) -> str:
    """Fails if state.apply would, before its first state, with the given minion options."""
    import salt.state

    cache = tempfile.mkdtemp(dir=os.getcwd())
    opts = copy.deepcopy(salt.config.DEFAULT_MINION_OPTS)
    opts.update(cachedir=cache, extension_modules=cache, file_client="local", autoload_dynamic_modules=False)
    opts.update(case["options"], grains={"os": "Debian", **case["options"]["grains"]})
    if case["states"]:
        opts["saltenv"] = opts["saltenv"] or "base"
    # The trees call no execution module, and loading those would take most of the time.
    no_modules = mock.patch.object(salt.loader, "minion_mods", return_value=mock.MagicMock())
    no_states = mock.patch.object(salt.state.State, "call_high", return_value={})
    with no_modules, no_states, salt.state.HighState(opts, pillar_override=case["pillar"] or None) as run:
        errors = run.opts["pillar"].get("_errors")
        if not errors and case["states"]:
            errors = run.render_highstate({opts["saltenv"]: case["states"]})[1]
        elif not errors:
            errors = run.call_highstate()
    if errors:
        raise ValueError(errors)
    return ""


@functools.lru_cache(maxsize=1)
def matcher_of(minion: str) -> Any:
    opts = dict(salt.config.DEFAULT_MINION_OPTS, cachedir=os.getcwd(), extension_modules=os.getcwd())
    return salt.loader.matchers({**opts, **json.loads(minion)})["confirm_top.confirm_top"]


def target(case: dict[str, Any]) -> str:
    """Says whether a target of a top file matches a minion, which has an id, grains and pillar."""
    return "yes" if matcher_of(json.dumps(case["minion"]))(case["target"], [{"match": case["matcher"]}]) else "no"


# Each loader overwrites the options of the one before.
@functools.lru_cache(maxsize=1)
def jinja_renderer(env: str) -> Any:
    opts = dict(salt.config.DEFAULT_MASTER_OPTS, jinja_env=json.loads(env), file_client="local")
    opts.update(cachedir=os.getcwd(), extension_modules=os.getcwd(), file_roots={"base": []})
    return salt.loader.render(opts, {})["jinja"]


def jinja(case: dict[str, Any]) -> str:
    render = jinja_renderer(json.dumps(case["env"]))
    return str(render(case["source"], "base", "", argline="-s", tmplpath=os.path.abspath("map")).read())


def outputter(case: dict[str, Any]) -> str:
    """Returns what one of Salt's outputters shows for a command that printed some text."""
    opts = dict(salt.config.DEFAULT_MINION_OPTS, cachedir=os.getcwd(), extension_modules=os.getcwd(), color=False)
    return str(salt.output.out_format({"local": {"stdout": case["text"]}}, case["name"], opts))


def cloud(folder: str) -> str:
    """Returns the nodes that salt-cloud would create from the file named map."""
    import salt.cloud
    import salt.minion

    # salt-cloud leaves each configuration in its defaults, for the next one to find.
    defaults = dict(salt.config.DEFAULT_CLOUD_OPTS, root_dir=os.getcwd())
    opts = salt.config.cloud_config(os.path.join(folder, "cloud"), defaults=defaults)
    opts.update(map=os.path.join(folder, "map"), extension_modules=os.getcwd())
    # No driver is loaded or asked for its machines, and no minion gathers grains.
    mock.patch.object(salt.loader, "clouds").start()
    mock.patch.object(salt.minion, "MasterMinion").start()
    mock.patch.object(salt.cloud.Cloud, "_Cloud__filter_non_working_providers").start()
    mock.patch.object(salt.cloud.Cloud, "map_providers_parallel", return_value={}).start()
    logged = mock.patch.object(salt.cloud.log, "error").start()
    try:
        data = salt.cloud.Map(opts).map_data()
    finally:
        mock.patch.stopall()
    if logged.called:
        raise ValueError(logged.call_args)
    return json.dumps(data["create"])


def main() -> None:
    logging.disable()
    question = globals()[sys.argv[1]]
    verdicts = []
    for case in json.load(sys.stdin):
        try:
            verdicts.append({"Result": question(case)})
        except (Exception, SystemExit) as error:
            verdicts.append({"Error": repr(error)})
    json.dump(verdicts, sys.stdout)


main()
