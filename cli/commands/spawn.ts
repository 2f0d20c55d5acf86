import { LAYOUTS, PERMISSION_MODES } from '../../protocol/agents';
import type { Params } from '../../protocol/methods';
import { choiceOption, providerOption, optionalText } from '../arguments';
import { command, type Family } from '../command';
import { newRequestId } from '../session';
import { printSpawned } from '../spawned';

type Flags = Omit<Params<'agents/spawn'>, 'name' | 'prompt' | 'env' | 'requestId'>;

export const register: Family = (program, session) => {
  const spawn = command(
    program,
    'spawn',
    'start an agent',
    'spawn engineer "Fix the failing test"',
    'spawn reviewer --provider codex --team auth-fix',
    'spawn engineer - < task.md',
  )
    .argument('<name>', "one from 'genie agent ls'; any other name starts a plain agent")
    .argument('[prompt]', 'its first message; - reads it from standard input')
    .addOption(providerOption('--provider <provider>', 'the program to run', ['shell']))
    .option('--model <model>', "the provider's model")
    .option('--role <role>', 'its role, when that is not its name')
    .option('--skill <name>', 'a skill that it knows from the start')
    .option('--cwd <folder>', 'where it works (default: here)')
    .option('--team <team>', "join this team, in the team's worktree")
    .option('--worktree', 'work apart, in a new worktree and branch: a team of one')
    .option('--branch <base>', 'the branch that --worktree starts from (default: what you have checked out)')
    .option('--sandbox', 'run its commands in a sandbox, where they need no approval')
    .option('--plan-mode', 'plan first, and change nothing')
    .addOption(choiceOption('--permission-mode <mode>', 'what it may do unasked', PERMISSION_MODES))
    .addOption(choiceOption('--layout <layout>', 'how panes share a window', LAYOUTS))
    .option('--color <color>', "the colour of its pane's border")
    .option('--new-window', 'give it a tmux window of its own')
    .option('--window <name>', 'put it in this tmux window')
    .option('--session <name>', 'put it in this tmux session')
    .option('--no-auto-resume', 'do not resume it after a crash')
    .option('--source <name>', "a label for 'genie ls --source'")
    .option('--host <name>', "start it on that host, in its checkout of this repository (see 'genie hosts')")
    .option('--extra-args <args...>', 'everything after this goes to the provider untouched');

  // Commander would end the list at the first word that looks like a flag.
  let extraArgs: string[] | undefined;
  const parseOptions = spawn.parseOptions.bind(spawn);
  spawn.parseOptions = (words) => {
    const split = splitExtraArgs(words);
    extraArgs = split.extraArgs;
    return parseOptions(split.own);
  };

  spawn.action(async (name: string, prompt: string | undefined, flags: Flags) => {
    const result = await session.request('agents/spawn', {
      ...flags,
      autoResume: flags.autoResume === false ? false : undefined,
      requestId: newRequestId(),
      name,
      prompt: await optionalText(prompt),
      extraArgs,
      env: session.env,
    });
    printSpawned(session.out, result);
  });
};

function splitExtraArgs(words: string[]): { own: string[]; extraArgs?: string[] } {
  const at = words.findIndex((word) => word === '--' || /^--extra-args(=|$)/.test(word));
  const flag = words[at];
  if (flag === undefined || flag === '--') return { own: words };
  const attached = flag.includes('=') ? [flag.slice(flag.indexOf('=') + 1)] : [];
  const extraArgs = [...attached, ...words.slice(at + 1)];
  // With nothing after it, the flag stays for commander to complain about.
  return extraArgs.length > 0 ? { own: words.slice(0, at), extraArgs } : { own: words };
}
