#!/usr/bin/env bash
# Tries each point that the C-A-L paper leaves open, on the validation split, and writes
# OUT/open_points.md. Run it again to resume.
#
#     [SEEDS='1 2 3'] eval/open_points.sh DATA OUT [FLAG ...]
#
# Its arguments are those of reproduce.sh, and with the same ones and the same SEEDS the
# two share their runs of c and cal.
SEEDS=${SEEDS:-1 2 3}
source "$(dirname "$0")/runs.sh"
if ((${#seeds[@]} < 2)); then
  echo "error: one seed cannot tell; give SEEDS two or more." >&2
  exit 1
fi

# try NAME [FLAG ...]
try() {
  train "$@"
  decode "$1" "$1" --data_path="$data/val_*.bin"
}
try cal
try cal-tanh --activation=tanh
try cal-relu --activation=relu
try cal-tanh-sum --activation=tanh --pointer_layers=sum
try cal-oovs --suppression_oovs=summary
try c
try c-none --decoder_context=none
decode cal-noise cal --data_path="$data/val_*.bin" --noise_at_decode
decode cal-penalty cal --data_path="$data/val_*.bin" --length_penalty=1.5
decode c-noise c --data_path="$data/val_*.bin" --noise_at_decode
{
  over_seeds cal cal-{tanh,relu,oovs,noise,penalty}
  over_seeds cal-tanh cal-tanh-sum
  over_seeds c c-{none,noise} cal
} > "$out/open_points.md"
echo "The tables are in $out/open_points.md."
