import type { CommandNode, SyntaxNode } from 'unbash';
import { callOf, commandsOf, nodesOf, type Call } from './syntax';

const DISPLAYERS = new Set(
  `tail head gtail ghead cat bat tac rev tee sponge less more sed gsed awk gawk mawk sort uniq cut tr wc nl paste
  column col colrm fold fmt pr expand unexpand strings xxd od hexdump base64 iconv dos2unix gzip dd pv jq yq ts
  ccze lolcat ansi2txt ansi2html ansifilter strip-ansi xcpretty xcbeautify faucet tnyan tspec bunyan tparse gotestfmt
  cargo2junit xargs echo printf read true :`.split(/\s+/),
);
const REPORTER = /^tap-|[-_](pretty|reporter|report)$/;
const FORMATTER = /^(python[\d.]* -m json\.tool|perl -\w*[pn](?!.*\b(exit|die)\b))/s;
/** The arguments that make one of `DISPLAYERS` pass or fail by its input, such as `jq -e`. */
const VERDICTS: [program: RegExp, argument: RegExp][] = [
  [/awk$/, /\bexit\b\s*[^\s;}0]/],
  [/sed$/, /(^|[\d/$;{!\s])[qQ] ?[1-9]/],
  [/^[jy]q$/, /^(-[a-z]*e[a-z]*|--exit-status)$|\b(halt_)?error\(/],
  [/^sort$/, /^(-[a-z]*[cC]|--check)/],
];
const SEARCH = /^([efg]?grep|rg|ag|ack)$/;
const FOLLOWER = /^(watch|ping(?!.* -c)|(g?tail|journalctl|.* logs) (.* )?(-[a-z\d]*[fF]|--follow))\b/;
const DEVICE = /^\/dev\/(u?random|zero)$/;

/**
 * The index of the first pipeline stage whose failure counts, which is the last one that does more than
 * display. With `filters`, `grep -v` counts as displaying. `functions` are those that the script defines.
 */
export function judgeOf(
  stages: readonly CommandNode[],
  filters: boolean,
  functions: ReadonlyMap<string, SyntaxNode> = new Map(),
): number {
  const shows = (call: Call): boolean => displays(call) || (filters && isFilter(call));
  const onlyShows = (stage: SyntaxNode): boolean =>
    nodesOf(stage).every((node) => {
      if (node.type === 'TestCommand' || node.type === 'ArithmeticCommand') return false;
      if (node.type !== 'Command') return true;
      const body = functions.get(node.name?.value ?? '');
      return (body ? commandsOf(body) : [node]).map(callOf).every(shows);
    });
  // A plain command is judged by its program alone, because its substitutions only make its arguments.
  const judges = (stage: CommandNode): boolean =>
    stage.type === 'Command' && !functions.has(stage.name?.value ?? '')
      ? !shows(callOf(stage))
      : !onlyShows(stage);
  return Math.max(0, stages.findLastIndex(judges));
}

function displays({ program, words }: Call): boolean {
  const args = words.slice(1);
  if (REPORTER.test(program) || FORMATTER.test([program, ...args].join(' '))) return true;
  const hasVerdict = VERDICTS.some(
    ([name, flag]) => name.test(program) && args.some((arg) => flag.test(arg)),
  );
  return DISPLAYERS.has(program) && !hasVerdict;
}

function isFilter({ program, words }: Call): boolean {
  const has = (flag: RegExp): boolean => words.some((word) => flag.test(word));
  return (
    SEARCH.test(program) &&
    has(/^(-[a-zA-Z]*v[a-zA-Z]*|--invert-match)$/) &&
    !has(/^(-[a-zA-Z]*[qc][a-zA-Z]*|--quiet|--silent|--count)$/)
  );
}

export function isSearch(stage: SyntaxNode | undefined): boolean {
  if (stage?.type !== 'Command') return false;
  const { program, words } = callOf(stage);
  return SEARCH.test(program) || (program === 'git' && words[1] === 'grep');
}

/** Whether the stage keeps writing until its reader goes away, like `yes` or `tail -f`. */
export function isEndless(stage: SyntaxNode): boolean {
  if (stage.type === 'Command') {
    const { program, words } = callOf(stage);
    const inputs = stage.redirects.map((from) => (from.type === 'Redirect' ? from.target?.value : ''));
    if (program === 'yes' || [...words, ...inputs].some((word) => DEVICE.test(word ?? ''))) return true;
  }
  return nodesOf(stage).some((node) => {
    if (node.type === 'Command') {
      const { program, words } = callOf(node);
      return FOLLOWER.test([program, ...words.slice(1)].join(' '));
    }
    if (node.type === 'ArithmeticFor') return !node.test;
    if (node.type !== 'While') return false;
    const runs = (part: SyntaxNode, name: RegExp): boolean =>
      commandsOf(part).some((command) => name.test(callOf(command).program));
    return runs(node.clause, /^(true|:|sleep|echo)$/) && !runs(node.body, /^(break|exit|return)$/);
  });
}
