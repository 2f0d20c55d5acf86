import { shellQuote } from '../../../../protocol/text';

/** How much a program may still write after its reader has had enough, before it is taken to be endless. */
const DRAIN_BYTES = 64_000_000;
const SIGPIPE = 141;
const RESUME = `if [[ $__genie_options = *e* ]]; then set -e; fi; return $__genie_status`;

/** The shell functions that a strict script calls. They must work in bash 3.2, which macOS ships. */
const FUNCTIONS = {
  // Repeats the last status as that of a plain command, which is what `set -e` acts on.
  __genie_keep: `__genie_status=$?; return $__genie_status`,
  __genie_return: `return $1`,
  // `set -e` must not act on a pipeline before it is judged, but it does act within each stage.
  __genie_open: `__genie_status=$? __genie_options=$-; set +e`,
  __genie_stage: RESUME,
  __genie_drain: `local status=$?;
    if [[ $status = 0 && $(head -c ${DRAIN_BYTES} | wc -c) -ge ${DRAIN_BYTES} ]]; then return ${SIGPIPE}; fi;
    return $status`,
  // Jobs are recorded per subshell. A job that a signal ended counts as stopped, not as failed.
  __genie_job: `__genie_jobs[BASH_SUBSHELL]+=" $!"`,
  __genie_wait: `local job status failed=0;
    for job in \${__genie_jobs[BASH_SUBSHELL]-}; do status=0; wait $job || status=$?;
    if ((status > 0 && status <= 128)); then failed=$status; fi; done;
    __genie_jobs[BASH_SUBSHELL]=; wait; return $failed`,
  // Takes the index of the first stage that counts, then all statuses. The last failure decides, and SIGPIPE
  // counts as a pass: the stages before one that was cut off may fail in any way.
  __genie_judge: `local first=$1 at; shift; __genie_pipe=("$@") __genie_status=0;
    if [[ -o pipefail ]]; then first=0; fi;
    for ((at = $# - 1; at >= first && __genie_status == 0; at--)); do __genie_status=\${__genie_pipe[at]}; done;
    if [[ $__genie_status = ${SIGPIPE} ]]; then __genie_status=0; fi;
    ${RESUME}`,
};

/** Defines `FUNCTIONS` and turns on `set -e`, all on one line, so that the script's lines keep their numbers. */
export function helpers(script: string): string {
  const definitions = Object.entries(FUNCTIONS).map(
    ([name, body]) => `${name}() { ${body.replace(/\n\s*/g, ' ')}; }; `,
  );
  // A function that the script exports calls these helpers, so they are exported too.
  const exported = /\bexport -f\b/.test(script) ? `export -f ${Object.keys(FUNCTIONS).join(' ')}; ` : '';
  return `${definitions.join('')}${exported}set -e; `;
}

/** Bash code that prints the command that failed the script, or its source line if the command was rewritten. */
export function failureReport(script: string): string {
  const lines = script.split('\n').map((line) => shellQuote(line.trim().slice(0, 200)));
  const report = [
    `local line=$(($1 - __genie_first)) what=$2`,
    `if [[ $- != *e* || $BASH_SUBSHELL != 0 ]]; then return 0; fi`,
    `if [[ $what = *__genie_* ]]; then what=\${__genie_lines[line]-}; fi`,
    `printf 'The check failed at line %s: %s\\n' $((line + 1)) "$what" >&2`,
  ].join('; ');
  return `__genie_first=$LINENO __genie_lines=(${lines.join(' ')}); __genie_report() { ${report}; }; set -E; trap '__genie_report $LINENO "$BASH_COMMAND"' ERR; `;
}
