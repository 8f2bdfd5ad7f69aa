"""Writes the bill of materials and the licences of everything that is linked into `amphikey`.

usage: dependencies.py TARGET FOLDER
"""

import json
import os
import re
import subprocess
import sys
import tomllib
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

ROOT_CRATE = "amphikey-appliance"
LICENCE_FILE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)


@dataclass
class Component:
    name: str
    version: str
    licence: str
    purl: str
    sha256: str | None = None
    licence_files: list[Path] = field(default_factory=list)
    depends_on: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class BundledLibrary:
    """C code inside a crate. A scanner that knows only crates would miss its advisories."""

    name: str
    licence: str
    purl: str
    header: str
    version_macro: str


BUNDLED = {
    "aws-lc-sys": BundledLibrary(
        "AWS-LC",
        "Apache-2.0 AND ISC",
        "pkg:github/aws/aws-lc@v",
        "aws-lc/include/openssl/base.h",
        "AWSLC_VERSION_NUMBER_STRING",
    ),
    "libsqlite3-sys": BundledLibrary(
        "SQLite", "blessing", "pkg:generic/sqlite@", "sqlite3/sqlite3.h", "SQLITE_VERSION"
    ),
}


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def linked_crates(target: str) -> dict[tuple[str, str], set[tuple[str, str]]]:
    """Each crate's name and version, with those of its dependencies. The root comes first.

    `cargo metadata` would add what only tests and unused features bring in.
    """
    tree = output_of(
        *("cargo", "tree", "--locked", "--package", ROOT_CRATE, "--target", target),
        *("--edges", "normal,no-proc-macro", "--prefix", "depth", "--color", "never"),
    )
    graph: dict[tuple[str, str], set[tuple[str, str]]] = {}
    ancestors: list[tuple[str, str]] = []
    for depth, name, version in re.findall(r"^(\d+)(\S+) v(\S+)", tree, re.MULTILINE):
        crate = (name, version)
        ancestors[int(depth) :] = [crate]
        graph.setdefault(crate, set())
        if len(ancestors) > 1:
            graph[ancestors[-2]].add(crate)
    return graph


def crate_purl(name: str, version: str) -> str:
    return f"pkg:cargo/{name}@{quote(version)}"


def bundled_component(library: BundledLibrary, folder: Path) -> Component:
    header = (folder / library.header).read_text(errors="replace")
    version = re.findall(rf'#define {library.version_macro}\s+"(.+)"', header)[0]
    return Component(library.name, version, library.licence, library.purl + version)


def standard_library() -> Component:
    version = output_of("rustc", "--version").split()[1]
    purl = f"pkg:github/rust-lang/rust@{version}"
    return Component("Rust standard library", version, "MIT OR Apache-2.0", purl)


def find_components(target: str) -> list[Component]:
    metadata = output_of(
        "cargo", "metadata", "--locked", "--format-version=1", "--filter-platform", target
    )
    packages = {(p["name"], p["version"]): p for p in json.loads(metadata)["packages"]}
    lock = tomllib.loads(Path("Cargo.lock").read_text())
    checksums = {(p["name"], p["version"]): p.get("checksum") for p in lock["package"]}

    components = []
    for crate, dependencies in linked_crates(target).items():
        package = packages[crate]
        if not package["license"]:
            sys.exit(f"{crate[0]} names no licence in its Cargo.toml")
        folder = Path(package["manifest_path"]).parent
        component = Component(
            *crate,
            licence=re.sub(r" */ *", " OR ", package["license"]),
            purl=crate_purl(*crate),
            sha256=checksums[crate],
            licence_files=licence_files(folder) if package["source"] else [],
            depends_on={crate_purl(*dependency) for dependency in dependencies},
        )
        components.append(component)
        if library := BUNDLED.get(component.name):
            components.append(bundled_component(library, folder))
            component.depends_on.add(components[-1].purl)

    components.append(standard_library())
    components[0].depends_on.add(components[-1].purl)
    return components


def licence_files(folder: Path) -> list[Path]:
    """Searches in depth, since bundled code brings its own notices."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and path.suffix != ".rs"
        and any(LICENCE_FILE.match(part) for part in path.relative_to(folder).parts)
    )


def cyclonedx_component(component: Component, kind: str) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "type": kind,
        "bom-ref": component.purl,
        "name": component.name,
        "version": component.version,
        "licenses": [{"expression": component.licence}],
        "purl": component.purl,
    }
    if component.sha256:
        entry["hashes"] = [{"alg": "SHA-256", "content": component.sha256}]
    return entry


def bill_of_materials(root: Component, libraries: list[Component], target: str) -> str:
    built = datetime.fromtimestamp(int(os.environ["SOURCE_DATE_EPOCH"]), UTC)
    bill = {
        "bomFormat": "CycloneDX",
        "specVersion": "1.5",
        "version": 1,
        "metadata": {
            "timestamp": built.isoformat(),
            "component": cyclonedx_component(root, "application"),
            "properties": [{"name": "cdx:rustc:sbom:target:triple", "value": target}],
        },
        "components": [cyclonedx_component(library, "library") for library in libraries],
        "dependencies": [
            {"ref": component.purl, "dependsOn": sorted(component.depends_on)}
            for component in [root, *libraries]
        ],
    }
    return json.dumps(bill, indent=2) + "\n"


def licence_notices(libraries: list[Component]) -> str:
    """Lists the libraries, then gives each distinct text once, under those that carry it."""
    carriers: dict[str, list[str]] = defaultdict(list)
    for library in libraries:
        for path in library.licence_files:
            text = path.read_text(encoding="utf-8", errors="replace").strip("\n")
            carriers[text].append(f"{library.name} {library.version}: {path.name}")

    listing = "\n".join(f"  {each.name} {each.version}: {each.licence}" for each in libraries)
    sections = [f"These libraries are linked into amphikey:\n\n{listing}"]
    for text, names in carriers.items():
        sections.append("\n".join(["=" * 80, *names, "-" * 80, text]))
    return "\n\n".join(sections) + "\n"


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    target, folder = sys.argv[1], Path(sys.argv[2])
    root, *libraries = find_components(target)
    libraries.sort(key=lambda library: (library.name.lower(), library.version))
    for name, content in [
        ("sbom.cdx.json", bill_of_materials(root, libraries, target)),
        ("third-party-licences.txt", licence_notices(libraries)),
    ]:
        (folder / name).write_text(content, encoding="utf-8")


if __name__ == "__main__":
    main()
