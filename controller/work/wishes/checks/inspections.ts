import path from 'node:path/posix';
import picomatch from 'picomatch';
import type { SyntaxNode } from 'unbash';
import { callOf, commandsOf, nodesOf, parseScript } from './syntax';

/** Programs that only look at files. `diff` and `cmp` are left out, because they compare output with a snapshot. */
const INSPECTOR =
  /^([efg]?grep|rg|test|\[|cat|head|tail|wc|ls|find|stat|sed|awk|jq|yq|sort|uniq|cut|tr|echo|printf|exit|true|false|cd|set|)$/;

/**
 * The check without the lines and `&&` parts that only look into one of `files`. That those fail on
 * the old file proves nothing.
 */
export function withoutInspections(check: string, files: string[]): string {
  const tree = parseScript(check);
  if (typeof tree === 'string') return check;
  const folders = foldersOf(tree);
  const isNeededLater = (node: SyntaxNode): boolean =>
    node.type === 'HereDoc' || (node.type === 'Command' && /^(cd|set|)$/.test(callOf(node).program));
  const canGo = (node: SyntaxNode): boolean =>
    inspects(node, files, folders) && !nodesOf(node).some(isNeededLater);
  const parts = tree.commands.flatMap(({ command }): SyntaxNode[] => {
    if (canGo(command)) return [command];
    return command.type === 'AndOr' && !command.operators.includes('||')
      ? command.commands.filter(canGo)
      : [];
  });
  return parts.reduceRight((text, { pos, end }) => `${text.slice(0, pos)}:${text.slice(end)}`, check);
}

/** Every folder that the check may be in. */
function foldersOf(tree: SyntaxNode): string[] {
  const moves = commandsOf(tree)
    .map(callOf)
    .filter(({ program }) => program === 'cd');
  return moves.reduce(
    (folders, { words }) => [...folders, path.join(folders.at(-1) ?? '', words[1] ?? '')],
    ['.'],
  );
}

function inspects(node: SyntaxNode, files: string[], folders: string[]): boolean {
  const onlyLooks = commandsOf(node)
    .map(callOf)
    .every(({ program, words }) =>
      program === 'git' ? words[1] === 'grep' : INSPECTOR.test(program) && !words.includes('-exec'),
    );
  const paths = nodesOf(node)
    .flatMap((word) => (word.type === 'Word' && word.value !== '' ? word.value : []))
    .flatMap((word) => folders.map((folder) => path.join(folder, word).replace(/\/$/, '')));
  const covers = (name: string): boolean => {
    const matches = picomatch(name, { dot: true, nonegate: true });
    return files.some(
      (file) => name === '.' || file === name || file.startsWith(`${name}/`) || matches(file),
    );
  };
  return onlyLooks && paths.some((name) => name !== '' && covers(name));
}
