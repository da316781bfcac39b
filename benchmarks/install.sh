#!/usr/bin/env bash
# Installs the committed tree from a wheel and from a git URL, and runs it outside the checkout without torch.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
git clone -q "$root" clone
python3 -m pip wheel -q --no-deps -w wheels ./clone
for source in wheels/*.whl "git+file://$root"; do
    python3 -m venv --clear venv
    venv/bin/pip install -q "$source"
    venv/bin/python -c 'import importlib.util, sys; sys.exit(importlib.util.find_spec("torch") is not None)'
    rm -rf out
    venv/bin/nmrdp compare NMRDP-Sequence-v0 --agents ucbvi,oful --episodes 200 --seeds 2 --out out
    venv/bin/nmrdp report out
    test -s out/regret.png -a -s out/report.html
    { venv/bin/nmrdp compare NMRDP-Sequence-v0 --agents dqn --out out 2>&1 || true; } | grep "needs the deep extra"
done
