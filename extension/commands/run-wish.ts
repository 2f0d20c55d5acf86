import { randomUUID } from 'node:crypto';
import path from 'node:path';
import * as vscode from 'vscode';
import { callerEnvironment, toGenieError } from '../../protocol/client';
import { GenieError } from '../../protocol/errors';
import { MAX_NAME_LENGTH } from '../../protocol/limits';
import type { TeamCreated } from '../../protocol/methods/teams';
import { omittedIn, teamOfWish, type WishCheck } from '../../protocol/wishes';
import type { Genie } from '../genie';
import { agrees, confirm, notify, warnOf, withProgress } from '../ui/notify';
import { KeptChoices } from './choices';
import type { Run } from './command';
import { nameCheck } from './names';
import { pickTeam } from './pickers';
import { acceptsOmitted, acceptsOutside, planRun, withValidations, type RunPlan } from './run-plan';
import { offerTrust } from './trust';
import { pickWishFile, saveWish, showWish } from './wishes';

/** How many numbered names are tried, where earlier teams or their branches have taken the wish's own. */
const MAX_NAMESAKES = 99;

const kept = new KeptChoices<RunPlan>();

export const runWish: Run = async (genie, target) => {
  const file = await pickWishFile(genie, target, 'Run Wish');
  const wish = file === undefined ? undefined : await readyWish(genie, file);
  if (!wish) return;
  const cwd = path.dirname(wish.file);
  const request = genie.connection.from(cwd);
  const running = teamOfWish(await request('teams/list', {}), wish.slug);
  if (running && running.phase !== 'done') {
    const detail = 'A second team does the same work again, on a branch of its own.';
    if (!(await agrees(`The team ${running.name} already runs this wish.`, detail, 'Start Another'))) return;
  }
  const sandbox = await request('doctor/sandbox', { env: callerEnvironment(process.env) });
  await kept.run(wish.file, {}, async (plan) => {
    if (!(await planRun(wish, sandbox, plan, nameCheck(request, 'team'), request)) || !(await accepts(wish)))
      return;
    if (!(await offerTrust(genie, { path: cwd }))) return;
    await checkUnchanged(genie, wish);

    const { team, warnings } = await withProgress('Starting the team…', start(genie, wish, plan));
    warnOf(warnings);
    confirm(`Started team ${team.name}.`);
    genie.wishesView.expand(wish.file);
    if (genie.model.team(team.id)) await vscode.commands.executeCommand('genie.openTeam', team.id);
  });
};

export const reloadWish: Run = async (genie, target) => {
  const title = 'Reload Wish';
  const team = await pickTeam(genie, target, title, {
    among: ({ wish, phase }) => wish !== null && phase !== 'done',
    none: 'No team is running a wish.',
  });
  if (!team) return;
  const request = genie.connection.from(team.workspace);
  const { wishFile } = await request('runs/details', { team: team.name });
  const wish = wishFile === null ? undefined : await readyWish(genie, wishFile);
  if (!wish) return;
  const reload = { label: '$(refresh) Reload', description: 'What is merged stays' };
  const picked = await withValidations(
    wish,
    `${title}: ${team.name}`,
    () => team.sandboxed,
    () => [reload],
  );
  if (picked !== reload || !(await accepts(wish))) return;
  await checkUnchanged(genie, wish);
  await request('runs/continue', {
    team: team.name,
    reloadWish: true,
    allowOutside: true,
    allowOmitted: omittedIn(wish).length > 0,
  });
  confirm(`${team.name} goes on with the wish as it is now.`);
};

async function accepts(wish: WishCheck): Promise<boolean> {
  return (await acceptsOutside(wish)) && acceptsOmitted(wish);
}

function check({ connection }: Genie, file: string): Promise<WishCheck> {
  return connection.from(path.dirname(file))('wishes/check', { wish: file });
}

/** Saves and reads it. One with an error is opened there instead. */
async function readyWish(genie: Genie, file: string): Promise<WishCheck | undefined> {
  await saveWish(file);
  const wish = await check(genie, file);
  const error = wish.diagnostics.find(({ severity }) => severity === 'error');
  if (!error) return wish;
  await showWish(file, error.line);
  notify('error', `The wish cannot run yet. Line ${error.line}: ${error.message}`);
  return undefined;
}

/** The user agreed to the commands, the providers and the omissions that were shown, and to no others. */
async function checkUnchanged(genie: Genie, shown: WishCheck): Promise<void> {
  const now = await check(genie, shown.file);
  const differsIn = (part: (wish: WishCheck) => unknown): boolean =>
    JSON.stringify(part(now)) !== JSON.stringify(part(shown));
  if (differsIn(({ groups }) => groups.map(({ checks }) => checks)))
    throw new GenieError('invalid_wish', "The wish's validation changed after it was shown. Try again.");
  if (differsIn(({ groups }) => groups.map(({ provider }) => provider)))
    throw new GenieError('invalid_wish', "The wish's providers changed after they were shown. Try again.");
  if (differsIn((wish) => omittedIn(wish).map(({ message }) => message)))
    throw new GenieError('invalid_wish', 'What the wish leaves out changed after it was shown. Try again.');
}

async function start(genie: Genie, wish: WishCheck, { name, ...options }: RunPlan): Promise<TeamCreated> {
  const stem = wish.slug.replace(/[^\p{L}\p{N}_]+/gu, '-').slice(0, MAX_NAME_LENGTH - 3);
  for (let number = 1; ; number++) {
    try {
      return await genie.connection.from(path.dirname(wish.file))('teams/create', {
        ...options,
        requestId: randomUUID(),
        name: name ?? (number === 1 ? stem : `${stem}-${number}`),
        wish: wish.file,
        allowOutside: true,
        allowOmitted: omittedIn(wish).length > 0,
        env: callerEnvironment(process.env),
      });
    } catch (error) {
      const isTaken = toGenieError(error).code === 'already_exists';
      if (!isTaken || name !== undefined || number === MAX_NAMESAKES) throw error;
    }
  }
}
