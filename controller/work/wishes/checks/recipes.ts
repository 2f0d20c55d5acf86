/** A piece of a Makefile or a justfile. Joined, the pieces are the file. */
export interface Block {
  kind: 'rule' | 'variable' | 'other';
  names: string[];
  /** A rule's prerequisites, or a variable's value. */
  rest: string;
  text: string;
}

export const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];
export const JUSTFILES = ['justfile', 'Justfile', '.justfile'];

/** A line with its continuations, and the indented lines below it, also past comments and empty lines. */
const BLOCK = /(?:\\\n|.)*(?:\n(?:(?:#.*)?\n)*[\t ](?:\\\n|.)*)*\n?/g;
const VARIABLE = /^(?:export |override )?([\w.-]+)\s*[:?+!]*=(.*)/;
const RULE = /^@?([^\s#:][^#:]*)::?(?!=)([^#]*)/;

export function blocksOf(source: string): Block[] {
  return (
    source
      .replace(/\r\n/g, '\n')
      .replace(/(?<!\n)$/, '\n')
      .match(BLOCK) ?? []
  ).map((text): Block => {
    const [head = ''] = text.replaceAll('\\\n', ' ').split('\n');
    const variable = VARIABLE.exec(head);
    const [, names, rest = ''] = variable ?? RULE.exec(head) ?? [];
    if (names === undefined) return { kind: 'other', names: [], rest, text };
    return {
      kind: variable ? 'variable' : 'rule',
      names: names.trim().split(/\s+/),
      rest: rest.trim(),
      text,
    };
  });
}

/** What a rule needs and what it runs, with the file's plain variables filled in. */
export function recipeOf(rule: Block, blocks: Block[]): { needs: string[]; lines: string[] } {
  const valueOf = (name: string): string | undefined =>
    name === 'MAKE'
      ? 'make'
      : blocks.find(({ kind, names }) => kind === 'variable' && names[0] === name)?.rest;
  const fill = (text: string): string =>
    text.replace(/\$\$|\$[({](\w+)[)}]|\{\{ ?(\w+) ?\}\}/g, (all, make?: string, just?: string) =>
      all === '$$' ? '$' : (valueOf(make ?? just ?? '') ?? ''),
    );
  const [needs = '', ...inline] = fill(rule.rest).split(';');
  const body = rule.text.replaceAll('\\\n', ' ').split('\n').slice(1).map(fill);
  return {
    needs: needs.split(/\s+/),
    lines: [inline.join(';'), ...body].map((line) => line.replace(/^[\s@+-]+/, '')),
  };
}
