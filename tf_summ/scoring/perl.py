"""The unmodified ROUGE-1.5.5 script, through pyrouge, on a stock perl."""

import logging
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pyrouge import Rouge155

from tf_summ.common.errors import UserError
from tf_summ.scoring import resources, scripts
from tf_summ.scoring.score import Score
from tf_summ.scoring.scripts import References

# Loaded before the script. It moves into the scratch folder, because a list of files
# cannot hold paths with spaces; builds the stemmer's database; and stands in for
# XML::DOM, which the script loads but never uses when it is given such a list.
_PRELUDE = r"""package Prelude;
use DB_File;
chdir(__FILE__ =~ s{/[^/]*$}{}r) or die $!;
open(STDERR, '>', 'errors') or die $!;
tie(my %db, 'DB_File', 'WordNet-2.0.exc.db') or die $!;
open(my $exceptions, '<', 'exceptions') or die $!;
%db = map { split } <$exceptions>;
untie %db;
$INC{'XML/DOM.pm'} = __FILE__;
sub XML::DOM::Parser::new { bless {} }
1;
"""


class _Rouge(Rouge155):
    """Keeps pyrouge's `evaluate` and `output_to_dict`, and none of its set-up.

    That would write to the home folder, take quadratic time over its XML, cut each
    sentence at its first "<", and add -m to any arguments.
    """

    def __init__(self, scratch: Path, args: list[str]) -> None:
        self.log = logging.getLogger("pyrouge")
        self._bin_path = "perl"
        script = str(resources.home() / "ROUGE-1.5.5.pl")
        self._options = [f"-I{scratch}", "-MPrelude", script, *args]
        self._options += ["-e", ".", "-z", "SPL", "list", "1"]

    def write_config(self, system_id: int) -> None:
        """The list of files takes the place of a configuration."""

    def _Rouge155__get_options(self, rouge_args: None) -> list[str]:
        return self._options


def is_available() -> bool:
    command = ["perl", "-MDB_File", "-e1"]
    if not shutil.which("perl"):
        return False
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def score(
    summaries: Sequence[str], references: Sequence[References], args: str
) -> Score:
    """Scores texts of one sentence a line, under exactly the arguments given."""
    if not is_available():
        raise UserError(
            "ROUGE-1.5.5 needs perl with DB_File; install it (on Debian or Ubuntu: "
            "apt install perl), or give --scorer=python."
        )
    foreign = scripts.count_foreign(summaries, references)
    if foreign and re.search(r"-[a-zA-Z]*b", args):
        raise UserError(
            f"--rouge_args={args}: -b cannot limit text in another script; use -l."
        )
    with tempfile.TemporaryDirectory(prefix="rouge") as name:
        scratch = Path(name)
        _lay_out(scratch, summaries, references)
        try:
            rouge = _Rouge(scratch, shlex.split(args))
            values = rouge.output_to_dict(rouge.evaluate())
        except subprocess.CalledProcessError:
            values = {}
        except ValueError as error:
            raise UserError(f"--rouge_args={args}: {error}.") from error
        errors = (scratch / "errors").read_text(errors="replace").strip()
    # An option that the script does not know draws only a warning.
    if not values or "Unknown option" in errors:
        cause = errors.splitlines()[0] if errors else "no scores with 95% intervals"
        raise UserError(f"ROUGE-1.5.5 {args} failed ({cause}); check --rouge_args.")
    return Score(values, args, len(summaries), foreign)


def _lay_out(
    scratch: Path, summaries: Sequence[str], references: Sequence[References]
) -> None:
    exceptions = resources.stem_exceptions().items()
    contents = {
        "Prelude.pm": _PRELUDE,
        "exceptions": "".join(f"{form} {base}\n" for form, base in exceptions),
        "list": "",
    }
    for i, document in enumerate(zip(summaries, references, strict=True)):
        texts = {f"{i}.{j}": t for j, t in enumerate(scripts.for_rouge(*document))}
        contents |= texts
        contents["list"] += " ".join(texts) + "\n"
    for name, text in contents.items():
        (scratch / name).write_text(text, encoding="utf-8")
    shutil.copy(resources.home() / "data" / "smart_common_words.txt", scratch)
