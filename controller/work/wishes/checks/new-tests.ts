import { callOf, commandsOf, nodesOf, parseScript } from './syntax';
import { isSearch } from './pipes';

const SELECTS = /^(-k|-t|-g|-run|--grep|--filter|--test-name-pattern|--testNamePattern)$/;
const IMPORT = /^\s*(import|from|use|require)\b|\brequire\(/;
const STARTS_TEST = /^\s*((it|test|describe)\b|(async )?def test|class Test|func Test|@Test|#\[test)/;
const DISABLES = /\b(only|skip|todo|xfail|ignore|disabled|exit|return|mock|patch)\b|\/\*|"""/i;

/** The names of the tests that checks pick out, or look for in a runner's output. */
export function testsAskedFor(checks: string[]): string[] {
  const trees = checks.map(parseScript).filter((tree) => typeof tree !== 'string');
  const picked = trees.flatMap(commandsOf).flatMap((command) => {
    const words = callOf(command).words.flatMap((word) => (word.startsWith('-') ? word.split('=') : word));
    return words.flatMap((word, index) =>
      SELECTS.test(words[index - 1] ?? '') ? word : word.split('::').slice(1),
    );
  });
  const sought = trees
    .flatMap(nodesOf)
    .flatMap((node) => (node.type === 'Pipeline' ? node.commands.slice(1).filter(isSearch) : []))
    .flatMap(commandsOf)
    .flatMap((command) => callOf(command).words.slice(1));
  const names = [...picked, ...sought].filter((name) => !name.startsWith('-'));
  return names.map((name) => name.replace(/^\^|\$$/g, '')).filter((name) => name.length > 2);
}

/** Whether the file only gained whole tests, among them one that a check asks for and so cannot do without. */
export function onlyGainsTests(before: string, after: string, askedFor: string[]): boolean {
  if (!askedFor.some((name) => after.includes(name) && !before.includes(name))) return false;
  const linesOf = (text: string): string[] =>
    text.split('\n').filter((line) => line.trim() && !IMPORT.test(line));
  const [was, is] = [linesOf(before), linesOf(after)];
  // The new lines must form one block. Equal lines at its edges make its start ambiguous, so
  // move back to a test's start.
  const count = is.length - was.length;
  let start = was.findIndex((line, index) => line !== is[index]);
  if (start < 0) start = was.length;
  while (start > 0 && !STARTS_TEST.test(is[start] ?? '')) start--;
  const gained = is.slice(start, start + count);
  return (
    count > 0 &&
    STARTS_TEST.test(gained[0] ?? '') &&
    !gained.some((line) => DISABLES.test(line)) &&
    is.toSpliced(start, count).join('\n') === was.join('\n')
  );
}
