# What the study scripts share. It takes their arguments: DATA OUT [FLAG ...].
set -euo pipefail
shopt -s inherit_errexit
if (($# < 2)); then
  sed -n '2,/^[^#]/s/^# \?//p' "$0" >&2
  exit 1
fi
data=$1 out=$2 common_flags=("${@:3}")
read -ra seeds <<< "${SEEDS:-}"
# With no SEEDS there is one run of each name, with the flags' own seed.
((${#seeds[@]})) || seeds=("")
log=$(mktemp)
trap 'rm -f "$log"' EXIT
declare -A decoded # The decode folder of each "SYSTEM SEED".

# train NAME [FLAG ...]: the name's first word is the preset, and its own flags win.
train() {
  for seed in "${seeds[@]}"; do
    tf-summ --mode=train --log_root="$out" --exp_name="$1${seed:+-$seed}" \
      --data_path="$data" --model="${1%%-*}" "${common_flags[@]}" "${@:2}" \
      ${seed:+--seed="$seed"}
  done
}

# decode SYSTEM NAME [FLAG ...]: a decode that is already finished serves as it is.
decode() {
  local finished='^error: (.*) is finished; see .*'
  for seed in "${seeds[@]}"; do
    tf-summ --mode=decode --log_root="$out" --exp_name="$2${seed:+-$seed}" \
      --data_path="$data" "${@:3}" 2>&1 | tee "$log" | sed -uE "/$finished/d" >&2 ||
      grep -qE "$finished" "$log"
    decoded[$1 $seed]=$(
      sed -nE "s/$finished/\1/p; s/^Decoding into (.*), from article .*/\1/p" "$log"
    )
  done
}

# over_seeds SYSTEM ...: prints their means, and their gains over the first.
over_seeds() {
  local arguments=()
  for system in "$@"; do
    for seed in "${seeds[@]}"; do arguments+=("$system=${decoded[$system $seed]}"); done
  done
  tf-summ-tables --table=seeds "${arguments[@]}"
  echo
}
