import { spansOf, type Block, type BlockOf } from './blocks';
import { fieldsNamed, listDepthOf, type Field } from './labels';
import type { Report } from './report';
import { checkScript } from './script';

interface Script {
  line: number;
  code: string;
}

const SHELL_LANGUAGES = [
  '',
  'bash',
  'sh',
  'shell',
  'zsh',
  'console',
  'shell-session',
  'shellscript',
  'terminal',
];
const MAX_SCRIPT_LENGTH = 65_536;
const DATA_LANGUAGES = ['markdown', 'md', 'json', 'yaml', 'diff', 'output'];
const LEAD_IN =
  /^\s*(?:\[[ x]\]\s*)?(?:(?:then )?(?:run|execute):?|(?:\w+ )?(?:tests?|unit|integration|e2e|lint|types|build|commands?):)?\s*$/i;
const BETWEEN_COMMANDS = /^[\s,;+&]*(?:and)?\s*(?:then)?\s*$/i;
const SUCCEEDS =
  /^[\s.,;]*(?:(?:must |should |all |both )?(?:pass(?:es)?|succeeds?|exits? 0|(?:is|are) green))?[\s.]*$/i;

/** The checks under a group's Validation labels: its shell fences and the commands in backticks. */
export function readValidation(name: string, line: number, fields: Field[], report: Report): string[] {
  const labelled = fieldsNamed(fields, 'validation');
  const scripts = labelled.flatMap((field) => scriptsOf(field, report)).filter(hasCommand);
  if (scripts.reduce((length, { code }) => length + code.length, 0) > MAX_SCRIPT_LENGTH) {
    const message = `A validation may have ${MAX_SCRIPT_LENGTH} characters at most. Put it in a script of the repository, and call that.`;
    report.error(labelled[0]?.block.line ?? line, 'validation-too-long', message);
    return [];
  }
  for (const script of scripts) checkScript(script.code, script.line, report);
  if (scripts.length > 0) return [...new Set(scripts.map(({ code }) => code))];
  report.warn(
    labelled[0]?.block.line ?? line,
    'no-validation',
    labelled.length > 0
      ? `${name} has no command under Validation, so only the reviewer checks it. Put one in a bash fence.`
      : `${name} has no validation, so only the reviewer checks it. Add "**Validation:**" and a bash fence.`,
  );
  return [];
}

function hasCommand({ code }: Script): boolean {
  return code.split('\n').some((line) => !/^\s*(?:#|$)/.test(line));
}

function scriptsOf({ block, value, body }: Field, report: Report): Script[] {
  const depth = listDepthOf(block);
  const parts = unwrapped([
    { kind: 'text', line: block.line, raw: value, listDepth: depth, isWrapped: false },
    ...body,
  ]);
  const hasFence = parts.some((part) => part.kind === 'code' && SHELL_LANGUAGES.includes(part.language));
  const scripts: Script[] = [];
  let isPastFence = false;
  for (const [at, part] of parts.entries()) {
    if (part.kind === 'text') {
      // The next item of the label's own list is about something else.
      if (at > 0 && depth > 0 && part.listDepth <= depth && !hasFence) break;
      scripts.push(...inlineCommands(part, hasFence, report));
    } else if (part.kind === 'code') {
      // An unmarked block after a marked one is as likely to be its output.
      if (SHELL_LANGUAGES.includes(part.language) && !(isPastFence && part.language === '')) {
        scripts.push({ line: part.line + (part.fence ? 1 : 0), code: withoutPrompts(part.code) });
        isPastFence ||= part.language !== '';
      } else if (!DATA_LANGUAGES.includes(part.language)) {
        report.warn(
          part.line,
          'validation-not-run',
          'This block is not run. If it holds commands, mark it as bash.',
        );
      }
    }
  }
  return scripts;
}

/** Joins the lines of each paragraph, but for those that start with a command of their own. */
function unwrapped(blocks: Block[]): Block[] {
  const joined: Block[] = [];
  for (const block of blocks) {
    const last = joined.at(-1);
    const startsCommand =
      block.kind === 'text' &&
      last?.kind === 'text' &&
      block.raw.startsWith('`') &&
      /(?:^|[`:])$/.test(last.raw.slice(-1));
    if (block.kind === 'text' && block.isWrapped && last?.kind === 'text' && !startsCommand) {
      joined[joined.length - 1] = { ...last, raw: `${last.raw} ${block.raw}` };
    } else joined.push(block);
  }
  return joined;
}

/** Code is a command when it opens the line. In "the page shows `Saved`" it is part of the prose. */
function inlineCommands({ raw, line }: BlockOf<'text'>, hasFence: boolean, report: Report): Script[] {
  if (!raw.includes('`')) return [];
  const spans = spansOf(raw);
  const commands: string[] = [];
  let taken = 0;
  for (const { text, isCode } of spans) {
    if (isCode) commands.push(text);
    else if (!(taken === 0 ? LEAD_IN : BETWEEN_COMMANDS).test(text.slice(0, 80))) break;
    taken++;
  }
  const rest = spans
    .slice(taken)
    .map(({ text }) => text)
    .join('');
  const isClear = commands.length > 0 && SUCCEEDS.test(rest.slice(0, 80));
  if (isClear) return commands.map((code) => ({ line, code: withoutPrompts(code) }));
  if (hasFence && commands.length === 0) return [];
  // One word before prose is a file or a name: "`README.md` has an example".
  if (hasFence || commands.length === 0 || !commands.every((command) => command.includes(' '))) {
    report.warn(
      line,
      'validation-not-run',
      'This is prose for the reviewer: the code in it is not run. Put commands in a bash fence.',
    );
    return [];
  }
  report.warn(
    line,
    'validation-with-prose',
    'Only the command that opens this line is run, and it must exit 0. The rest is for the reviewer.',
  );
  return commands.map((code) => ({ line, code: withoutPrompts(code) }));
}

/** In a pasted terminal session, the commands are the lines after `$ `; the others are their output. */
function withoutPrompts(code: string): string {
  if (!code.trimStart().startsWith('$ ')) return code;
  let continues = false;
  const lines = code.split('\n').map((line) => {
    const command = continues ? line : (/^\s*\$ (.*)/.exec(line)?.[1] ?? '');
    continues = command.endsWith('\\');
    return command;
  });
  return lines.join('\n').trimEnd();
}
