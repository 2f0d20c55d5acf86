// Detects where a check asserts a command's status or output, so that the command's own
// failure must not fail the check.
import type { Statement, SyntaxNode } from 'unbash';
import { isSearch } from './pipes';
import { callOf, commandsOf, nodesOf } from './syntax';

export const STATUS = /\$\{?(\?|PIPESTATUS)/;
const SAVES_STATUS = /^(?:(?:local|declare|export) )?(\w+)="?\$(?:\?|\{\?\}|\{PIPESTATUS\[\d+\]\})"?$/;

/** Whether the statements after a command assert its status, at once or from a variable. */
export function assertsStatus(source: string, [next, ...rest]: readonly Statement[]): boolean {
  if (!next) return false;
  const [, variable] = SAVES_STATUS.exec(textOf(source, next.command)) ?? [];
  return variable === undefined ? asserts(source, next, STATUS) : assertsVariable(source, rest, variable);
}

/** Whether the statement is like `n=$(grep -c x file)`, and the statements after it assert the count. */
export function isAssertedCount(source: string, { command }: Statement, rest: readonly Statement[]): boolean {
  const [, variable] = /^(\w+)="?(?:\$\(|`)/.exec(textOf(source, command)) ?? [];
  if (variable === undefined || command.type !== 'Command' || command.name) return false;
  const search = commandsOf(command).at(-1);
  return (
    search !== undefined &&
    isSearch(search) &&
    callOf(search).words.some((word) => /^(-[a-zA-Z]*c[a-zA-Z]*|--count)$/.test(word)) &&
    nodesOf(command).filter(({ type }) => type === 'Statement' || type === 'AndOr').length === 1 &&
    assertsVariable(source, rest, variable)
  );
}

function assertsVariable(source: string, statements: readonly Statement[], variable: string): boolean {
  const read = new RegExp(String.raw`(\$\{?|\(\( ?)${variable}\b`);
  const assigned = new RegExp(String.raw`\b${variable}=(?!=)`);
  for (const statement of statements) {
    if (asserts(source, statement, read)) return true;
    if (assigned.test(textOf(source, statement))) return false;
  }
  return false;
}

/** Whether the statement tests `value`, like `test $? -eq 2`, and fails the check if the test fails. */
function asserts(source: string, { command, background }: Statement, value: RegExp): boolean {
  if (background) return false;
  if (command.type === 'If') {
    return (
      value.test(textOf(source, command.clause)) && commandsOf(command).some((one) => jumpOf(one) === 'fails')
    );
  }
  const parts = command.type === 'AndOr' ? command.commands : [command];
  if (command.type === 'AndOr') {
    const jump = jumpOf(parts.at(-1));
    if (command.operators.includes('||') ? jump !== 'fails' : jump) return false;
  }
  // `$?` changes after the first part of an `&&` chain, so the later parts count only for a variable.
  const isChain = command.type === 'AndOr' && value !== STATUS && !command.operators.includes('||');
  return parts
    .slice(0, isChain ? undefined : 1)
    .some((part) => isTest(part) && value.test(textOf(source, part)));
}

function isTest(node: SyntaxNode): boolean {
  if (node.type === 'Command') return /^(test|\[)$/.test(callOf(node).program);
  return node.type === 'TestCommand' || node.type === 'ArithmeticCommand';
}

function textOf(source: string, { pos, end }: SyntaxNode): string {
  return source.slice(pos, end);
}

/** 'fails' if the node ends in a non-zero `exit`; 'leaves' for any other `exit`, `return`, `break` or `continue`. */
export function jumpOf(node: SyntaxNode | undefined): 'fails' | 'leaves' | null {
  if (node?.type === 'BraceGroup') return jumpOf(node.body.commands.at(-1)?.command);
  if (node?.type === 'AndOr' && !node.operators.includes('||')) return jumpOf(node.commands.at(-1));
  if (node?.type !== 'Command') return null;
  const [program = '', status = ''] = callOf(node).words;
  if (program === 'exit' && /^[1-9]/.test(status)) return 'fails';
  return /^(exit|return|break|continue)$/.test(program) ? 'leaves' : null;
}
