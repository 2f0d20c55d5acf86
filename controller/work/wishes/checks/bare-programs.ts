import type { SyntaxNode } from 'unbash';
import { callOf, childrenOf, commandsOf, nodesOf, parseScript } from './syntax';

const BUILTINS = new Set(
  `alias bg bind break builtin caller cd command compgen complete compopt continue declare dirs disown echo enable exec
  exit export false fc fg getopts hash help history jobs kill let local logout mapfile popd printf pushd pwd read
  readarray readonly return set shift shopt suspend test times trap true type typeset ulimit umask unalias unset
  wait`.split(/\s+/),
);

/** The programs that a check needs to find on PATH. Empty if the check may install programs or change PATH itself. */
export function bareProgramsOf(check: string): string[] {
  const tree = parseScript(check);
  if (typeof tree === 'string' || /\bPATH\+?=/.test(check)) return [];
  const supplies = commandsOf(tree)
    .map(callOf)
    .some(
      ({ program, words }) =>
        /^(source|\.|eval|alias)$/.test(program) ||
        words.some((word) => /^(install|link|develop|-g)$/.test(word)),
    );
  if (supplies) return [];
  const functions = nodesOf(tree).flatMap((node) => (node.type === 'Function' ? node.name.value : []));
  return neededIn(tree).filter(
    (name) => /^\w[\w.+-]*$/.test(name) && !BUILTINS.has(name) && !functions.includes(name),
  );
}

/** The programs that must exist. One in an `if` condition or before `||` is only tried, so it is left out. */
function neededIn(node: SyntaxNode): string[] {
  const children = childrenOf(node).filter((child, index) => {
    if (node.type === 'AndOr') return index > node.operators.lastIndexOf('||');
    return !(node.type === 'If' || node.type === 'Elif') || child !== node.clause;
  });
  return [...(node.type === 'Command' && node.name ? [node.name.value] : []), ...children.flatMap(neededIn)];
}
