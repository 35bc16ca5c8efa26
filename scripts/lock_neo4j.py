"""Rewrite store/jars.txt for a Neo4j release. Needs Maven: `python scripts/lock_neo4j.py 5.26.30`."""

import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

POM = """<project><modelVersion>4.0.0</modelVersion><groupId>lock</groupId><artifactId>lock</artifactId>
<version>1</version><dependencies><dependency><groupId>org.neo4j</groupId><artifactId>neo4j</artifactId>
<version>{}</version></dependency></dependencies></project>"""


def lock(version: str) -> str:
    """One line for each jar that Neo4j needs at run time: group:artifact:version:classifier and its SHA-256."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "pom.xml").write_text(POM.format(version))
        options = ["-DincludeScope=runtime", "-Dmdep.useRepositoryLayout=true", "-DoutputDirectory=jars"]
        subprocess.run(["mvn", "-q", "-B", "dependency:copy-dependencies", *options], cwd=folder, check=True)
        root = Path(folder) / "jars"
        lines = []
        for jar in sorted(root.rglob("*.jar")):
            *group, artifact, release, _ = jar.relative_to(root).parts
            classifier = jar.stem.removeprefix(f"{artifact}-{release}").removeprefix("-")
            digest = hashlib.sha256(jar.read_bytes()).hexdigest()
            lines.append(f"{'.'.join(group)}:{artifact}:{release}:{classifier} {digest}\n")
        return "".join(lines)


if __name__ == "__main__":
    target = Path(sys.argv[2]) if len(sys.argv) > 2 else Path(__file__).parents[1] / "store" / "jars.txt"
    target.write_text(lock(sys.argv[1]))
