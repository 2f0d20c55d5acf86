import { UNKNOWN } from './expansion';
import { hasFlag, isOption, programOf, SHELLS } from './programs';

/** A command, split into its own arguments and what it starts. */
export interface Wrapped {
  args: string[];
  commands?: string[][];
  script?: string;
  /** The script's `$0`, `$1` and so on. */
  parameters?: string[];
  /** A file that it runs as a shell script; `-` is its input. */
  scriptFile?: string;
}

/** Programs that run the rest of their words, each with the letters of its options that take a value. */
const WRAPPERS = new Map(
  Object.entries({
    sudo: 'CDghpRrTtUu',
    doas: 'Cu',
    env: 'Cu',
    command: '',
    builtin: '',
    exec: 'a',
    time: 'fo',
    timeout: 'ks',
    nice: 'n',
    ionice: 'cn',
    nohup: '',
    setsid: '',
    stdbuf: 'eio',
    xargs: 'adEILnPs',
    watch: 'n',
    flock: 'Ew',
    busybox: '',
    npx: 'p',
    bunx: 'p',
    uvx: '',
  }),
);
/** These take a duration or a file before the command. */
const WITH_OPERAND = ['timeout', 'flock'];
const SCRIPT_OPTION = /^(-c|--call|--command)$/;
const RUNNER = /^((npm|pnpm|yarn|bundle) (exec|dlx)|(uv|poetry|pipenv) run|python[\d.]* -m)$/;

/** What a wrapper that is known here runs. Behind any other program, a denied command is only doubted. */
export function unwrap(words: string[]): Wrapped {
  const program = programOf(words);
  const args = words.slice(1);
  if (program === 'eval') return { args: [], script: args.join(' ') };
  if (program === 'source' || program === '.') return { args, scriptFile: args[0] ?? '' };
  if (program === 'find') return unwrapFind(args);
  if (SHELLS.has(program)) return unwrapShell(args);
  if (program === 'command' && /^-[vV]/.test(args[0] ?? '')) return { args };
  if (RUNNER.test(`${program} ${args[0] ?? ''}`)) return unwrapCommand(program, args.slice(1), '');
  const letters = WRAPPERS.get(program);
  return letters === undefined ? { args } : unwrapCommand(program, args, letters);
}

function unwrapCommand(program: string, args: string[], letters: string): Wrapped {
  let operandsLeft = WITH_OPERAND.includes(program) ? 1 : 0;
  let at = 0;
  for (; at < args.length; at++) {
    const word = args[at] ?? '';
    if (SCRIPT_OPTION.test(word) && !letters.includes('c') && program !== 'exec')
      return { args: args.slice(0, at), script: args.slice(at + 1).join(' ') };
    if (isOption(word)) at += Number(/^-\w+$/.test(word) && letters.includes(word.slice(-1)));
    else if (!/^\w+=/.test(word) && operandsLeft-- === 0) break;
  }
  const [own, command] = [args.slice(0, at), args.slice(at)];
  if (command.length === 0) return { args };
  if (/^(npx|bunx|uvx)$/.test(program)) command[0] = command[0]?.replace(/(?<=.)@[^/]*$/, '') ?? '';
  if (program === 'watch') return { args: own, script: command.join(' ') };
  return { args: own, commands: [program === 'xargs' ? withItems(command, own) : command] };
}

function withItems(command: string[], options: string[]): string[] {
  const marker = /(?:^| )(?:-I ?|--replace=)(\S+)/.exec(options.join(' '))?.[1];
  if (marker === undefined) return [...command.map((word) => word.replaceAll('{}', UNKNOWN)), UNKNOWN];
  return command.map((word) => word.replaceAll(marker, UNKNOWN));
}

function unwrapFind(args: string[]): Wrapped {
  const own: string[] = [];
  const commands: string[][] = [];
  let current = own;
  for (const word of args) {
    if (current === own && /^-(exec|ok)(dir)?$/.test(word)) commands.push((current = []));
    else if (current !== own && (word === ';' || word === '+')) current = own;
    else current.push(word.replaceAll('{}', UNKNOWN));
  }
  return { args: own, commands: own.includes('-delete') ? [...commands, ['rm', '--', UNKNOWN]] : commands };
}

function unwrapShell(args: string[]): Wrapped {
  const at = args.findIndex(
    (word, index) => !/^[-+]/.test(word) && !/^[-+]\w*[oO]$/.test(args[index - 1] ?? ''),
  );
  const options = at < 0 ? args : args.slice(0, at);
  const [first, ...rest] = args.slice(options.length);
  if (options.includes('--version') || options.includes('--help')) return { args };
  if (hasFlag(options, 'c')) return { args: [], script: first ?? UNKNOWN, parameters: rest };
  const readsInput = first === undefined || first === '/dev/stdin' || hasFlag(options, 's');
  return { args, scriptFile: readsInput ? '-' : first };
}
