import path from 'node:path';
import { PLANNER_PROVIDERS } from '../../protocol/plans';
import { oneLine, plural, shellQuote } from '../../protocol/text';
import { omittedIn, type Diagnostic, type WishCheck } from '../../protocol/wishes';
import { choiceOption, positiveInteger } from '../arguments';
import { command, group, type Family } from '../command';
import type { Line, Span } from '../output';
import { awaitPlan, startPlan, type PlanFlags } from '../plans';
import { table } from '../table';

const TITLE_WIDTH = 44;
const COMMAND_WIDTH = 60;
const STOPS =
  "'genie team create' will stop at what is left out. Correct the wish, or accept that with --allow-omitted.";

export const register: Family = (program, session) => {
  const wishes = group(program, 'wish', 'write, list and check wishes', 'wish check token-refresh');

  const create = command(
    wishes,
    'new <slug>',
    'have a planner write a wish, or write its outline',
    'wish new token-refresh --from "Refresh a token when it expires" --wait',
    'wish new login-bug --from 12',
    'wish new token-refresh',
  )
    .option(
      '--from <idea>',
      "start a planner on a text, a file, or an issue's number or URL; - for standard input",
    )
    .addOption(choiceOption('--provider <provider>', "the planner's provider", PLANNER_PROVIDERS))
    .option('--model <model>', "the planner's model")
    .option('--wait', 'wait until the plan is ready; exit 1 if the planner needs you first')
    .option('--timeout <ms>', 'how long --wait waits (default: no limit)', positiveInteger)
    .action(async (slug: string, { from, ...flags }: PlanFlags & { from?: string }) => {
      if (flags.timeout !== undefined && !flags.wait) create.error('--timeout needs --wait');
      if (from !== undefined) return startPlan(session, slug, from, flags);
      const stray = ['provider', 'model', 'wait'].find((flag) => flag in flags);
      if (stray !== undefined) create.error(`--${stray} needs --from`);
      const created = await session.requestOnce('wishes/new', { slug });
      session.out.result({ ok: true, ...created }, () => [`Created ${shortPath(created.file)}`]);
      session.out.hint(`Fill it in, then run 'genie wish check ${slug}'.`);
    });

  command(
    wishes,
    'wait <slug>',
    "wait until a planner's wish is ready, or the planner needs you",
    'wish wait token-refresh',
  )
    .option('--timeout <ms>', 'how long to wait (default: no limit)', positiveInteger)
    .action((slug: string, { timeout }: PlanFlags) => awaitPlan(session, slug, timeout));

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
    if (checked.ok && omittedIn(checked).length === 0)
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
  const rows = groups.flatMap(({ id, title, dependsOn, role, provider, checks }) => {
    const agent = provider ? `${role ?? 'engineer'} on ${provider}` : role;
    const [first = '-', ...more] = checks.map(summaryOf);
    return [
      [id, oneLine(title, TITLE_WIDTH), dependsOn.join(', ') || '-', agent ?? '-', first],
      ...more.map((check) => ['', '', '', '', check]),
    ];
  });
  const sections: Line[][] = [
    [{ text: title, color: 'bold' }],
    rows.length > 0 ? table(['GROUP', 'TITLE', 'DEPENDS ON', 'AGENT', 'VALIDATION'], rows) : [],
    diagnostics.map((diagnostic) => problemLine(file, diagnostic)),
    [[`${plural(groups.length, 'group')}, `, tally(checked)]],
    omittedIn(checked).length > 0 ? [STOPS] : [],
  ];
  return sections.flatMap((lines, at) => (at > 0 && lines.length > 0 ? ['', ...lines] : lines));
}

function summaryOf(check: string): string {
  const [first = '', ...more] = check.split('\n').filter((line) => !/^\s*(?:#|$)/.test(line));
  return oneLine(first, COMMAND_WIDTH) + (more.length > 0 ? ` (+${plural(more.length, 'line')})` : '');
}

/** In the form of a compiler's, which terminals turn into a link. */
function problemLine(file: string, { severity, line, message, omits }: Diagnostic): Line {
  const label: Span = {
    text: omits ? 'left out:' : `${severity}:`,
    color: severity === 'error' ? 'red' : 'yellow',
  };
  return [`${shortPath(file)}:${line}: `, label, ` ${message}`];
}

function tally(checked: WishCheck): Span {
  const { diagnostics } = checked;
  const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
  const omitted = omittedIn(checked).length;
  const warnings = diagnostics.length - errors - omitted;
  const text = [
    errors > 0 && plural(errors, 'error'),
    omitted > 0 && `${omitted} left out`,
    warnings > 0 && plural(warnings, 'warning'),
  ]
    .filter(Boolean)
    .join(', ');
  return { text: text || 'no problems', color: errors > 0 ? 'red' : text ? 'yellow' : 'green' };
}

function shortPath(file: string): string {
  const relative = path.relative(process.cwd(), file);
  return relative.startsWith('..') ? file : relative;
}
