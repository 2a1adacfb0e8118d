#!/usr/bin/env bash
# Trains the papers' nine presets and two controls, decodes the test split once with
# each, and writes the tables and figures. Run it again to resume.
#
#     eval/reproduce.sh DATA OUT [FLAG ...]
#
# DATA holds train_*.bin, val_*.bin and test_*.bin. With no flags each model follows its
# paper's recipe; flags go to every training command, to reduce them all alike. A short
# run should also set PGC_COVERAGE_STEPS, which is how many of pgc's last steps use coverage.
set -euo pipefail
shopt -s nullglob
if (($# < 2)); then
  sed -n '2,9s/^# \?//p' "$0" >&2
  exit 1
fi
data=$1 out=$2
shift 2

runs=(seq2seq pg pgc gcd gcdc c ca cl cal gcd-without-context c-without-coverage)
declare -A own_flags=(
  [pgc]=--coverage_last_steps=${PGC_COVERAGE_STEPS:-3000}
  [gcd-without-context]=--nogeneral_context
  [c-without-coverage]=--nocoverage
)
declare -A decoded
for name in "${runs[@]}"; do
  tf-summ --mode=train --log_root="$out" --exp_name="$name" --data_path="$data" \
    --model="${name%%-*}" ${own_flags[$name]:-} "$@"
done

# The finished decodes of a run's present best checkpoint on the whole test split.
finished() {
  local step
  step=$(sed -n '1s/.*-\([0-9]*\)"/\1/p' "$out/$1/eval/checkpoint_best")
  for file in "$out/$1"/decode_test_*_ckpt-"$step"{,_*}/ROUGE_results.txt; do
    if [[ -f $file && $file != *_first[0-9]* ]]; then dirname "$file"; fi
  done
}
for name in "${runs[@]}"; do
  if [[ -z $(finished "$name") ]]; then
    tf-summ --mode=decode --log_root="$out" --exp_name="$name" --data_path="$data"
  fi
  decoded[$name]=$(finished "$name")
  if [[ ! -d ${decoded[$name]} ]]; then
    echo "error: $out/$name has several test decodes; move all but one away." >&2
    exit 1
  fi
done

# Gains are measured over the first system named.
table() {
  local file=$1 kind=$2 folders=()
  for name in "${@:3}"; do folders+=("${decoded[$name]}"); done
  tf-summ-tables --table="$kind" "${folders[@]}" > "$out/$file.md"
}
table comparison comparison pgc seq2seq pg gcd gcdc c ca cl cal
table ablation ablation c c-without-coverage ca cl cal
table general_context ablation gcd-without-context gcd gcdc
tf-summ-figures "$out"/{gcd,gcdc} "${decoded[pgc]}" "${decoded[gcd]}" "${decoded[cal]}" \
  --output="$out/figures" > "$out/copying.md"
echo "The tables and figures are in $out."
