import type { AndOr, Command, Pipeline, Statement, SyntaxNode, Word } from 'unbash';
import { shellQuote } from '../../../../protocol/text';
import { assertsStatus, isAssertedCount, jumpOf, STATUS } from './assertions';
import { isEndless, isSearch, judgeOf } from './pipes';
import { failureReport, helpers } from './prelude';
import { callOf, childrenOf, commandsOf, inlineScriptAt, nodesOf, parseScript } from './syntax';

/** Repeats the last status as a plain command, for `set -e`. It passes `$_` on, for cases like `mkdir x && cd $_`. */
const KEEP = '__genie_keep "$_"';
const DECLARATION = /^(export|local|declare|typeset|readonly)$/;
/** How many statements later a saved status may be asserted. */
const MAX_LOOKAHEAD = 50;
const FIXED = new Set<SyntaxNode['type']>(['Word', 'Literal', 'SingleQuoted', 'AnsiCQuoted', 'DoubleQuoted']);

/**
 * Rewrites a check so that, run with `bash -c`, it fails when any part of it fails.
 *
 * The rewriting only brings each failure to where `set -e` sees it. So bash itself still knows where a
 * failure is expected: in a condition, before `||`, after `set +e`, and in the functions called there.
 */
export function strictScript(script: string): string {
  const tree = parseScript(script);
  if (typeof tree === 'string') {
    return `echo ${shellQuote(`The check is not valid bash: ${tree}`)} >&2; exit 2`;
  }
  return failureReport(script) + helpers(script) + new Rewriter(script, tree).text(tree, {});
}

interface Position {
  /** The script tests this status itself, as in a condition, so a failure here must not end it. */
  isTested?: boolean;
  /** What is printed here goes into a variable. */
  isCaptured?: boolean;
}

class Rewriter {
  private readonly functions = new Map<string, SyntaxNode>();
  /** Whether a plain `wait` should fail when a job did. Not if the script kills jobs, or waits for single ones. */
  private readonly awaitsJobs: boolean;
  private hasPiped = false;

  constructor(
    private readonly source: string,
    tree: SyntaxNode,
  ) {
    for (const node of nodesOf(tree)) {
      if (node.type === 'Function') this.functions.set(node.name.value, node.body);
    }
    const waits = commandsOf(tree).filter(({ name }) => name?.value === 'wait');
    this.awaitsJobs =
      waits.length > 0 && waits.every(({ args }) => args.length === 0) && !/kill|\bdisown\b/.test(source);
  }

  text(node: SyntaxNode, place: Position): string {
    const inside = (): string => this.splice(node, (child) => this.text(child, place));
    switch (node.type) {
      case 'Script':
      case 'CompoundList':
        return this.splice(node, (child, index) =>
          this.statement(child as Statement, node.commands.slice(index + 1, index + MAX_LOOKAHEAD), place),
        );
      case 'AndOr':
        return this.chain(node, place);
      case 'Pipeline':
        return this.pipeline(node, place);
      case 'Command':
        return this.command(node, place);
      case 'If':
      case 'Elif':
      case 'While':
        return this.splice(node, (child) =>
          this.text(child, child === node.clause ? { ...place, isTested: true } : place),
        );
      // In bash 3.2, `set -e` ignores a failing `( )`, `[[ ]]` or `(( ))`, so their status is repeated.
      case 'Subshell':
      case 'TestCommand':
        return `{ ${inside()}; ${KEEP}; }`;
      case 'ArithmeticCommand': {
        // `((n++))` fails when n was 0, but it is a counter and not a test.
        const isCounter = /^\s*(\w+\s*(\+\+|--|[-+]?=[^=].*)|(\+\+|--)\w+)\s*$/.test(node.body);
        return `{ ${inside()}${isCounter && !place.isTested ? ' || :' : `; ${KEEP}`}; }`;
      }
      case 'SimpleExpansion':
      case 'ParameterExpansion':
        // `__genie_judge` overwrites PIPESTATUS, so read the copy that it saves.
        return this.hasPiped ? node.text.replace(/^(\$\{?#?)PIPESTATUS\b/, '$1__genie_pipe') : node.text;
      case 'CommandExpansion':
      case 'ArithmeticCommandExpansion':
      case 'ProcessSubstitution':
      case 'HereDoc':
      case 'Coproc':
        return this.written(node);
      default:
        return inside();
    }
  }

  private statement(node: Statement, rest: readonly Statement[], place: Position): string {
    if (node.background) return this.written(node) + (this.awaitsJobs ? ' __genie_job;' : '');
    return this.splice(node, (child) => {
      if (assertsStatus(this.source, rest))
        return `{ ${this.text(child, { ...place, isTested: true })}; } && :`;
      const text = this.text(child, place);
      // `grep -c` exits 1 for a count of 0, which is allowed here. A real error exits 2.
      return isAssertedCount(this.source, node, rest) ? `{ ${text} || [ $? = 1 ]; }` : text;
    });
  }

  /** `a && b` becomes `a; keep && b`, which means the same, except that `set -e` holds in `a`. */
  private chain(node: AndOr, place: Position): string {
    const { commands, operators } = node;
    const last = commands.length - 1;
    const jump = jumpOf(commands[last]);
    const isGuard = jump !== null && operators.at(-1) === '&&';
    const firstCounted = isGuard ? last : operators.lastIndexOf('||') + 1;
    const text = this.splice(node, (child, index) => {
      if (index >= firstCounted) return this.text(child, place) + (index < last ? `; ${KEEP}` : '');
      return this.text(child, !isGuard && jump === 'fails' ? place : { ...place, isTested: true });
    });
    // Without `|| :`, a last line like `grep -q TODO file && exit 1` could never pass.
    return isGuard && jump === 'fails' ? `${text} || :` : text;
  }

  private pipeline(node: Pipeline, outer: Position): string {
    const { commands: stages, prefixes } = node;
    const isNegated = prefixes.some(({ type }) => type === 'Negation');
    const place = isNegated ? { ...outer, isTested: true } : outer;
    const [first] = stages;
    if (!first) return this.written(node);
    const body = stages.length === 1 ? this.text(first, place) : this.stages(node, place);
    const text = this.source.slice(node.pos, first.pos) + body;
    return isNegated ? `{ ${text}; ${KEEP}; }` : text;
  }

  private stages({ commands: stages }: Pipeline, place: Position): string {
    let judge = judgeOf(stages, !place.isTested, this.functions);
    // In `n=$(grep TODO file | wc -l)`, finding nothing is a valid result and not a failure.
    if (place.isCaptured && !place.isTested) {
      judge = Math.max(judge, Math.min(stages.findLastIndex(isSearch) + 1, stages.length - 1));
    }
    const counted = this.source.includes('pipefail') ? 0 : judge;
    // An endless writer is never drained. One before the judging stage matters only if that stage is a search,
    // because any other program may end by itself, as in `yes | npm test`.
    const drains = !stages.slice(isSearch(stages[judge]) ? 0 : judge).some(isEndless);
    const texts = stages.map((stage, index) => {
      const text = this.text(stage, index < counted ? { ...place, isTested: true } : place);
      // Keep reading after a stage like `head` ends, so that the writer finishes and gives its own status.
      const drain = drains && index > counted ? '; __genie_drain' : '';
      const gap = this.source.slice(stage.end, stages[index + 1]?.pos ?? stage.end);
      return `{ __genie_stage && :; ${text}${drain}; }${gap.replace(/^([\s\\]*)\|&/, ' 2>&1$1|')}`;
    });
    this.hasPiped = true;
    return `{ __genie_open; ${texts.join('')}; __genie_judge ${judge} "\${PIPESTATUS[@]}"; }`;
  }

  private command(node: Command, place: Position): string {
    const isDeclaration = DECLARATION.test(node.name?.value ?? '');
    const inline = place.isTested ? new Map<SyntaxNode, string>() : inlineScript(node);
    const hoisted: string[] = [];
    const text = this.splice(node, (child) => {
      if (this.awaitsJobs && child === node.name && node.name.value === 'wait') return '__genie_wait';
      if (child.type !== 'Assignment') return inline.get(child) ?? this.text(child, place);
      if (!node.name) return this.captured(child, place);
      const { value } = child;
      const runs = value.type === 'Word' && nodesOf(value).some(({ type }) => type === 'CommandExpansion');
      if (!isDeclaration || !runs) return this.text(child, place);
      // `export` and `local` hide a substitution's status, so the substitution moves to a plain assignment first.
      const variable = `__genie_value${hoisted.length}`;
      hoisted.push(`${variable}=${this.captured(value, place)} ${variable}_status=$?; `);
      return `${this.source.slice(child.pos, value.pos)}"$${variable}"`;
    });
    if (hoisted.length === 0) return text;
    return `{ ${hoisted.join('')}${text} && __genie_return $__genie_value${hoisted.length - 1}_status; }`;
  }

  /** Rewrites an assigned value, which is the only place where bash keeps a substitution's status. */
  private captured(node: SyntaxNode, place: Position): string {
    if (node.type === 'Assignment' || node.type === 'Word' || node.type === 'DoubleQuoted') {
      return this.splice(node, (child) => this.captured(child, place));
    }
    // If backticks hold escapes, the inner script's positions do not match the source, so it is left as written.
    if (node.type !== 'CommandExpansion' || !node.script || node.script.source !== undefined) {
      return this.text(node, place);
    }
    // Bash turns `set -e` off in a substitution.
    const isLenient =
      place.isTested === true || STATUS.test(node.text) || /\bset \+(\w*e|o errexit)/.test(this.source);
    const start = !isLenient && commandsOf(node).length > 1 ? 'set -e; ' : '';
    return this.splice(node, (script) => start + this.text(script, { ...place, isCaptured: true }));
  }

  /** The node as written, with each child replaced. */
  private splice(node: SyntaxNode, replace: (child: SyntaxNode, index: number) => string): string {
    let [text, reached] = ['', node.pos];
    for (const [index, child] of childrenOf(node).entries()) {
      if (child.pos < reached || child.end > node.end) continue;
      text += this.source.slice(reached, child.pos) + replace(child, index);
      reached = child.end;
    }
    return text + this.source.slice(reached, node.end);
  }

  private written({ pos, end }: SyntaxNode): string {
    return this.source.slice(pos, end);
  }
}

/** The words to replace so that what `sh -c`, `sh <<EOF` or `eval` runs is as strict as the rest. */
function inlineScript(node: Command): Map<SyntaxNode, string> {
  const replaced = new Map<SyntaxNode, string>();
  const call = callOf(node);
  const at = inlineScriptAt(call);
  const words = [node.name, ...node.args].slice(-call.words.length);
  const [shell, word] = [words[0], words[at]];
  const last = words.at(-1);
  const fed = at < 0 ? fedScript(node) : undefined;
  if (shell && last && fed) {
    const tree = fed.isFixed ? parseScript(fed.text) : 'unknown';
    if (typeof tree === 'string') return replaced.set(shell, `${shell.text} -e`);
    // The script is passed with `-c`, so the here-document, which stays, must not be read. Line numbers are kept.
    const script = `exec </dev/null; ${helpers(fed.text)}${new Rewriter(fed.text, tree).text(tree, {})}`;
    const argument = shellQuote(script).split('\n').join("'$'\\n''");
    if (call.program !== 'bash') replaced.set(shell, 'bash');
    return replaced.set(last, `${replaced.get(last) ?? last.text} -c ${argument}`);
  }
  if (!shell || word?.type !== 'Word') return replaced;
  const tree = isFixed(word) && call.program !== 'zsh' ? parseScript(word.value) : 'unknown';
  if (typeof tree === 'string') {
    return call.program === 'eval' ? replaced : replaced.set(shell, `${shell.text} -e`);
  }
  const text = new Rewriter(word.value, tree).text(tree, {});
  if (call.program === 'eval') return replaced.set(word, shellQuote(text));
  if (text === word.value) return replaced.set(word, shellQuote(`set -e; ${text}`));
  replaced.set(word, shellQuote(helpers(word.value) + text));
  // The helpers are written for bash, and `sh` may be another shell.
  return call.program === 'bash' ? replaced : replaced.set(shell, 'bash');
}

/** The here-document that a shell runs as its script. */
function fedScript(node: Command): { text: string; isFixed: boolean } | undefined {
  const { program, words } = callOf(node);
  const document = node.redirects.findLast((from) => from.type === 'HereDoc');
  const hasOnlyOptions = words.slice(1).every((word) => /^([-+]\w+|pipefail|errexit)$/.test(word));
  if (!document || document.descriptor || !/^(ba|da)?sh$/.test(program) || !hasOnlyOptions) return undefined;
  const { operator, delimiter, body } = document;
  const text = operator === '<<-' ? body.text.replace(/^\t+/gm, '') : body.text;
  return { text, isFixed: delimiter?.quoted === true || !/[$`\\]/.test(text) };
}

function isFixed(word: Word): boolean {
  return nodesOf(word).every(({ type }) => FIXED.has(type));
}
