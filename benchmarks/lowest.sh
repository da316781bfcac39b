#!/usr/bin/env bash
# Installs the lowest version of each dependency that pyproject.toml allows, and runs task files and every command.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
"${PYTHON:-python3}" -m venv venv
export PATH="$scratch/venv/bin:$PATH"
python - "$root/pyproject.toml" > lowest.txt <<'END'
import sys, tomllib
print(*(line.replace(">=", "==") for line in tomllib.load(open(sys.argv[1], "rb"))["project"]["dependencies"]), sep="\n")
END
pip install -q -c lowest.txt "$root"
cp -r "$root/tests/released/first/." .
for command in list show compare run report learn; do nmrdp "$command" --help > /dev/null; done
nmrdp list > /dev/null
nmrdp show key.toml
nmrdp show frozen_lake.toml
nmrdp compare key.toml --agents ucbvi,psrl,oful,machine-psrl,rmax-edsm --episodes 60 --seeds 2 --out results
nmrdp report results
nmrdp learn log.csv --out learned.json
echo "The lowest versions work."
