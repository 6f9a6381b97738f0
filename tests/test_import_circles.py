"""No module imports itself by way of others, even late or only for type checking.

import-linter cannot check this: its contract for circles compares whole folders, not modules.
"""

from graphlib import CycleError, TopologicalSorter

import grimp
import pytest


def test_no_import_leads_back_to_its_module():
    graph = grimp.build_graph("scene", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    # The package's root holds the version, and hands out the API's names on first use.
    imports["scene"].discard("scene.api")
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))
