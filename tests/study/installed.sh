#!/bin/bash
# Installs racegp from a wheel and from a git URL into a clean environment, and uses it from outside the checkout.
# As root, it uses it as the user nobody, to whom the installation is read-only. Usage: installed.sh [PYTHON]
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONPATH
chmod 755 "$scratch"
cd "$scratch"
mkdir -m 777 cache
"${1:-python3}" -m venv env

user=()
nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups env HOME=/nonexistent USER=nobody LOGNAME=nobody)
if [ "$(id -u)" = 0 ] && "${nobody[@]}" env/bin/python -c pass 2>/dev/null; then
    user=("${nobody[@]}")
fi

use() {
    mkdir -m 777 "$scratch/$1" && cd "$scratch/$1"
    "${user[@]}" env PATH="$scratch/env/bin:$PATH" RACEGP_CACHE="$scratch/cache" bash -euo pipefail <<'END'
racegp init .
sed -i.original 's/^seeds: .*/seeds: 1/' study.yaml
racegp study study.yaml --cores 2 --quiet progress rules
racegp status study.yaml | grep '6 done'
test -s results/mine/report.html
python -c "print('a,b,y', *(f'{a},{a % 7},{2 * a + a % 7}' for a in range(60)), sep='\n')" > table.csv
racegp fit table.csv --target y --out model.json
python -c "
import pandas, racegp, racegp.study
table = pandas.read_csv('table.csv')
inputs = table[['a', 'b']]
assert racegp.RaceRegressor(random_state=0).fit(inputs, table.y).score(inputs, table.y) > 0.999
assert racegp.load('model.json').score(inputs, table.y) > 0.999
assert len(racegp.study.load_runs('results/mine')) == 6
"
END
    cd "$scratch"
    echo "It works from a $1, as $("${user[@]}" id -un), on $(env/bin/python --version)."
}

env/bin/pip wheel --quiet --no-deps "$checkout"
env/bin/pip install --quiet ./racegp-*.whl
use wheel
env/bin/pip uninstall --quiet --yes racegp
env/bin/pip install --quiet "git+file://$checkout"
use git-url
