import path from 'node:path';
import { oneLine, plural, shellQuote } from '../../protocol/text';
import type { Diagnostic, WishCheck } from '../../protocol/wishes';
import { command, group, type Family } from '../command';
import type { Line, Span } from '../output';
import { table } from '../table';

const TITLE_WIDTH = 44;
const COMMAND_WIDTH = 40;

export const register: Family = (program, session) => {
  const wishes = group(program, 'wish', 'write, list and check wishes', 'wish check token-refresh');

  command(wishes, 'new <slug>', 'write the outline of a wish', 'wish new token-refresh').action(
    async (slug: string) => {
      const created = await session.requestOnce('wishes/new', { slug });
      session.out.result({ ok: true, ...created }, () => [`Created ${shortPath(created.file)}`]);
      session.out.hint(`Fill it in, then run 'genie wish check ${slug}'.`);
    },
  );

  command(wishes, 'ls', "list the workspace's wishes", 'wish ls --json').action(async () => {
    const found = await session.request('wishes/list', {});
    session.out.result(found, () => {
      if (found.length === 0) return ["No wishes here. Start one with 'genie wish new <slug>'."];
      return table(
        ['WISH', 'GROUPS', 'CHECK', 'TITLE'],
        found.map((wish) => [wish.slug, String(wish.groups.length), tally(wish), oneLine(wish.title, 80)]),
      );
    });
  });

  command(
    wishes,
    'check <slug|path>',
    'show how a wish is read, and what is wrong with it; runs nothing',
    'wish check token-refresh',
    'wish check plans/login.md --json',
  ).action(async (wish: string) => {
    const checked = await session.request('wishes/check', { wish });
    if (!checked.ok) process.exitCode = 1;
    session.out.result(checked.ok ? checked : { ...checked, ...failureOf(checked) }, () => report(checked));
    if (checked.ok)
      session.out.hint(`Run it with 'genie team create ${checked.slug} --wish ${shellQuote(wish)}'.`);
  });
};

function failureOf({ file, diagnostics }: WishCheck): { error: string; message: string } {
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  const message = errors.map(({ line, message }) => `${shortPath(file)}:${line}: ${message}`).join('\n');
  return { error: 'invalid_wish', message };
}

function report(checked: WishCheck): Line[] {
  const { title, groups, diagnostics, file } = checked;
  const rows = groups.map((each) => [
    each.id,
    oneLine(each.title, TITLE_WIDTH),
    each.dependsOn.join(', ') || '-',
    each.role ?? '-',
    commandsOf(each.validation),
  ]);
  const sections: Line[][] = [
    [{ text: title, color: 'bold' }],
    rows.length > 0 ? table(['GROUP', 'TITLE', 'DEPENDS ON', 'AGENT', 'VALIDATION'], rows) : [],
    diagnostics.map((diagnostic) => problemLine(file, diagnostic)),
    [[`${plural(groups.length, 'group')}, `, tally(checked)]],
  ];
  return sections.flatMap((lines, at) => (at > 0 && lines.length > 0 ? ['', ...lines] : lines));
}

function commandsOf(validation: string | null): string {
  const [first, ...more] = (validation ?? '').split('\n').filter((line) => !/^\s*(?:#|$)/.test(line));
  if (first === undefined) return '-';
  return oneLine(first, COMMAND_WIDTH) + (more.length > 0 ? ` (+${plural(more.length, 'line')})` : '');
}

/** In the form of a compiler's, which terminals turn into a link. */
function problemLine(file: string, { severity, line, message }: Diagnostic): Line {
  const label: Span = { text: `${severity}:`, color: severity === 'error' ? 'red' : 'yellow' };
  return [`${shortPath(file)}:${line}: `, label, ` ${message}`];
}

function tally({ diagnostics }: WishCheck): Span {
  const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
  const warnings = diagnostics.length - errors;
  const text = [errors > 0 && plural(errors, 'error'), warnings > 0 && plural(warnings, 'warning')]
    .filter(Boolean)
    .join(', ');
  return { text: text || 'no problems', color: errors > 0 ? 'red' : warnings > 0 ? 'yellow' : 'green' };
}

function shortPath(file: string): string {
  const relative = path.relative(process.cwd(), file);
  return relative.startsWith('..') ? file : relative;
}
