import { Command, CommanderError } from 'commander';
import { GenieError, messageOf, type ErrorCode } from '../protocol/errors';
import { VERSION } from '../protocol/version';
import { accepted } from './command';
import { FAMILIES } from './families';
import type { Output } from './output';
import type { Session } from './session';

const EXIT_CODES: Partial<Record<ErrorCode, number>> = { usage: 2, controller_lost: 2, timeout: 3 };
/** Flags that hold for any command, so they may also come before it. */
const COMMON_FLAGS = ['--json', '--no-color', '--no-input'];
const OVERVIEW = `
Every command takes --help and --json.

Example:
  genie spawn engineer "Fix the failing test"
  genie ls
  genie attach engineer`;

/** Runs one command line, reports any failure, and leaves the exit code in `process.exitCode`. */
export async function run(argv: string[], session: Session): Promise<void> {
  const { out } = session;
  const end = argv.findIndex((word) => word === '--' || /^--extra-args(=|$)/.test(word));
  const own = end === -1 ? argv : argv.slice(0, end);
  // Known before parsing, so that a usage error can be JSON too.
  out.json = own.includes('--json');
  out.color = !own.includes('--no-color');
  out.mayAsk = !own.includes('--no-input');
  const name = argv.find((word) => !COMMON_FLAGS.includes(word)) ?? '';
  const wanted = FAMILIES.find(({ commands }) => commands.includes(name));
  try {
    const program = await buildProgram(wanted, session);
    const args = argv.every((word) => COMMON_FLAGS.includes(word)) && !out.json ? ['--help'] : argv;
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return;
    fail(
      out,
      error instanceof GenieError ? error : new GenieError('internal', messageOf(error)),
      wanted?.failureFields,
    );
  }
}

async function buildProgram(
  wanted: (typeof FAMILIES)[number] | undefined,
  session: Session,
): Promise<Command> {
  const program = new Command('genie')
    .description('Run teams of coding agents in tmux and git worktrees.')
    .version(VERSION, '-V, --version', 'print the version')
    .helpOption('-h, --help', 'show this help')
    .addHelpText('after', OVERVIEW)
    .enablePositionalOptions()
    .configureOutput({ writeOut: (text) => session.out.text(text), writeErr: () => undefined });
  for (const { load } of wanted && !wanted.needsAll ? [wanted] : FAMILIES)
    (await load()).register(program, session);
  prepare(program, 'genie');
  return program;
}

function prepare(command: Command, line: string): void {
  const subcommands = command.commands.map((child) => child.name());
  if (subcommands.length > 0) {
    for (const flag of COMMON_FLAGS) command.addOption(accepted(flag));
  }
  command.exitOverride((error) => {
    if (error.exitCode === 0) throw error;
    const problem =
      error.code === 'commander.help'
        ? `'${line}' needs one of these commands: ${subcommands.join(', ')}.`
        : asSentences(error);
    throw new GenieError('usage', `${problem} See '${line} --help'.`);
  });
  for (const child of command.commands) prepare(child, `${line} ${child.name()}`);
}

/** Commander writes `error: unknown option '--x'\n(Did you mean --y?)`. */
function asSentences({ code, message }: CommanderError): string {
  const [problem = '', guess] = message.replace(/^error: /, '').split(/\n\((Did you mean .*)\)$/);
  const sentence = problem.charAt(0).toUpperCase() + problem.slice(1).replace(/\.?$/, '.');
  if (guess) return `${sentence} ${guess}`;
  if (code === 'commander.excessArguments') return `${sentence} Put quotes around text that has spaces.`;
  const isText = code === 'commander.unknownOption' && /'-.*\s.*'/s.test(problem);
  return isText ? `${sentence} Put -- before text that starts with a dash.` : sentence;
}

function fail(out: Output, { code, message, details }: GenieError, fields?: object): void {
  process.exitCode = EXIT_CODES[code] ?? 1;
  if (out.json) out.result({ ...details, ...fields, ok: false, error: code, message }, () => []);
  else out.note([{ text: 'error:', color: 'red' }, ` ${message}`]);
}
