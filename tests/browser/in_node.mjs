// Runs pytest inside Pyodide, on the installed wheel. .ci/browser calls it in the repository's root:
//   node tests/browser/in_node.mjs BUILD_FOLDER [PYTEST ARGUMENTS]
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";

const [folder, ...pytestArguments] = process.argv.slice(2);
const built = (...names) => path.resolve(folder, ...names);

const { loadPyodide } = await import(pathToFileURL(built("node_modules/pyodide/pyodide.mjs")));
const pyodide = await loadPyodide();
await pyodide.loadPackage(fs.readdirSync(built("wheels")).map((name) => built("wheels", name)));
for (const [place, root] of [["/repository", process.cwd()], ["/site", built("site")]]) {
  pyodide.FS.mkdir(place);
  pyodide.mountNodeFS(place, root);
}
for (const stream of ["Stdout", "Stderr"]) {
  pyodide[`set${stream}`]({ write: (bytes) => fs.writeSync(1, bytes) });
}

const run = pyodide.runPython(`
import os, sys
os.chdir("/repository")
sys.path += ["/site", "/repository/tests/browser"]
import pytest
OPTIONS = "-q -rfEs --capture=sys -p no:cacheprovider -p no:faulthandler -p browser_skips".split()
lambda arguments: int(pytest.main([*OPTIONS, *arguments]))
`);
process.exitCode = run(pytestArguments);
