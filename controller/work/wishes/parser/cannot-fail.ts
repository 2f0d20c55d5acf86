import type { CommandNode, Statement, SyntaxNode } from 'unbash';
import { jumpOf } from '../checks/assertions';
import { isSearch, judgeOf } from '../checks/pipes';
import { callOf, commandsOf } from '../checks/syntax';

const CLEANS_UP = /^(p?kill|killall|wait|rm|rmdir)\b|^(docker|podman).* (down|stop|rm|kill)\b/;

/** Why a statement of a check passes although its command fails, with the remedy; undefined if it does not. */
export function whyCannotFail({ command, background }: Statement, isLast: boolean): string | undefined {
  if (background) return undefined;
  const parts = command.type === 'AndOr' ? command.commands : [command];
  const or = command.type === 'AndOr' ? command.operators.lastIndexOf('||') : -1;
  if (or < 0) {
    return parts.some(matchesEitherWay)
      ? 'Its search matches a failure too. Search for success alone, or leave the search out.'
      : undefined;
  }
  const tried = parts.slice(0, or + 1);
  // Before the last line, `cmd || true` is an optional step and not a mistake.
  const isVerdict = isLast || (tried.length > 1 && tried.slice(-1).every(alwaysPasses));
  const cleansUp = tried.flatMap(commandsOf).every((one) => CLEANS_UP.test(callOf(one).words.join(' ')));
  const isGuard = jumpOf(tried.at(-1)) === 'fails';
  return isVerdict && !cleansUp && !isGuard && parts.slice(or + 1).every(alwaysPasses)
    ? 'What follows "||" hides the failure. Leave that out, or end it with "exit 1".'
    : undefined;
}

function alwaysPasses(node: SyntaxNode): boolean {
  const calls = commandsOf(node).map((command) => callOf(command).words.join(' '));
  return calls.length > 0 && calls.every((call) => /^(true|:|echo|printf|exit 0)( |$)/.test(call));
}

/** Whether a pipeline's search matches both success and failure, as in `npm test | grep -E "passing|failing"`. */
function matchesEitherWay(node: SyntaxNode): boolean {
  if (node.type !== 'Pipeline' || node.commands.length < 2) return false;
  if (node.prefixes.some(({ type }) => type === 'Negation')) return false;
  const at = judgeOf(node.commands, true);
  const judge: CommandNode | undefined = node.commands[at];
  if (at === 0 || judge?.type !== 'Command' || !isSearch(judge)) return false;
  const choices = callOf(judge).words.flatMap((word) => word.split('|'));
  const isFailure = (choice: string): boolean => /^\W*(fail|error|not ok)/i.test(choice);
  return choices.some(isFailure) && choices.some((choice) => /^\W*(pass|ok\b|success)/i.test(choice));
}
