#!/usr/bin/env bash
# Trains the papers' nine presets and two controls, decodes the test split once with
# each, and writes the tables and figures. Run it again to resume.
#
#     [SEEDS='1 2 3'] eval/reproduce.sh DATA OUT [FLAG ...]
#
# DATA holds train_*.bin, val_*.bin and test_*.bin. With no flags each model follows its
# paper's recipe; flags go to every training command, to reduce them all alike. A short
# run should also set PGC_COVERAGE_STEPS, which is how many of pgc's last steps use coverage.
# With several SEEDS, claims.md tests each of the papers' claims over all of them; the
# other tables and the figures are of the first.
source "$(dirname "$0")/runs.sh"

for name in seq2seq pg gcd gcdc c ca cl cal; do train "$name"; done
train pgc --coverage_last_steps="${PGC_COVERAGE_STEPS:-3000}"
train gcd-without-context --nogeneral_context
train c-without-coverage --nocoverage
all=(pgc seq2seq pg gcd gcdc c ca cl cal gcd-without-context c-without-coverage)
for name in "${all[@]}"; do decode "$name" "$name"; done

# first SYSTEM ...: sets `folders` to their decodes of the first seed.
first() {
  folders=()
  for system in "$@"; do folders+=("${decoded[$system ${seeds[0]}]}"); done
}
first "${all[@]:0:9}"
tf-summ-tables "${folders[@]}" > "$out/comparison.md"
first c c-without-coverage ca cl cal
tf-summ-tables --table=ablation "${folders[@]}" > "$out/ablation.md"
first gcd-without-context gcd gcdc
tf-summ-tables --table=ablation --nopublished "${folders[@]}" > "$out/general_context.md"
first pgc gcd cal
tf-summ-figures "$out"/{gcd,gcdc}${seeds[0]:+-${seeds[0]}} "${folders[@]}" \
  --output="$out/figures" > "$out/copying.md"

if ((${#seeds[@]} > 1)); then
  {
    over_seeds "${all[@]}"
    over_seeds seq2seq pg
    over_seeds pg pgc
    over_seeds gcd-without-context gcd gcdc
    over_seeds c-without-coverage c
    over_seeds c ca cl cal
  } > "$out/claims.md"
fi
echo "The tables and figures are in $out."
