import { cpSync, existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSandbox, spawnIdle, startModel, type Sandbox } from '../rig';
import { startGitHub } from '../rig/github';
import { processesWithHome } from '../rig/processes';
import { openDisk, type Disk } from './disk';
import { Faults, KILLS, type Fault } from './faults';
import { checkLeftovers, watchUsersSetUp } from './house';
import { FORBIDDEN_RULE, Jobs } from './jobs';
import { Mail } from './mail';
import { Person } from './person';
import { Random } from './random';
import { Record } from './record';
import type { Stage } from './stage';
import { Wishes } from './wishes';
import { Witness } from './witness';

export interface Plan {
  seed: string;
  /** At least this many. */
  messages: number;
  /** In a seeded order, spread over the messages. */
  faults: Fault[];
  /** The providers of the standing agents. A wish has its own. */
  crew: string[];
  /** The percentage of letters that lead to an approval. */
  jobShare: number;
  /** At most this many, one after another while there is mail. */
  wishes: number;
  longestFaultMs: number;
  mayMount: boolean;
  /** A run that is not over by then has failed. */
  limitMs: number;
  /** Gets the journal, and after a breach the logs and transcripts. */
  evidence?: string;
  print?: (line: string) => void;
}

/** Runs the plan in a sandbox of its own. Whatever went wrong is in the record's `breaches`. */
export async function soak(plan: Plan): Promise<Record> {
  const record = new Record(plan.print ?? (() => {}), plan.evidence);
  const witness = new Witness(record);
  const model = await startModel(witness.see);
  const disk = openDisk(plan);
  const box = await createSandbox({
    model,
    env: disk.folder ? { GENIE_HOME: path.join(disk.folder, 'genie') } : {},
    settings: { permissions: { deny: [FORBIDDEN_RULE] } },
    claudeSettings: { permissions: { defaultMode: 'default', allow: [FORBIDDEN_RULE] } },
    opencodeConfig: { permission: { bash: { '*': 'ask', 'mkdir *': 'allow' }, external_directory: 'allow' } },
  });
  box.env.TMUX_TMPDIR = box.makeFolder('tmux');
  const over = new AbortController();
  const person = new Person(box, record, over.signal);
  const stage: Stage = { box, person, record, random: new Random(plan.seed), crew: [] };
  const github = await startGitHub(box);
  record.note(`seed ${plan.seed}; the full disk is ${disk.description}`);
  try {
    const tooLong = sleep(plan.limitMs, null, { signal: over.signal }).then(() => {
      throw new Error('The run was not over within its time limit.');
    });
    await Promise.race([play(plan, stage, witness, disk, new Wishes(stage, github)), tooLong]);
  } catch (error: any) {
    record.demand(false, 'progress', error.stack);
  }
  over.abort();
  if (plan.evidence) keepEvidence(plan.evidence, box, record);
  await person.leave();
  await github.stop();
  await box.dispose();
  await model.stop();
  disk.remove();
  return record;
}

async function play(plan: Plan, stage: Stage, witness: Witness, disk: Disk, wishes: Wishes): Promise<void> {
  const { box, person, record } = stage;
  const checkUsersSetUp = await watchUsersSetUp(stage);
  const usersOwn = processesWithHome(box.home);
  await box.json(['controller', 'start']);
  stage.crew = await Promise.all(
    plan.crew.map((provider, index) => spawnIdle(box, `crew-${provider}-${index + 1}`, provider)),
  );
  const jobs = new Jobs(stage, plan.jobShare);
  const mail = new Mail(stage, witness, jobs);
  const faults = new Faults(stage, disk, plan.longestFaultMs, usersOwn);
  let [isHarming, isAttending] = [true, true];
  const isBusy = () => isHarming || mail.sent < plan.messages;

  async function harm(): Promise<void> {
    const random = stage.random.fork('schedule');
    const schedule = random.shuffled(plan.faults.filter((fault) => fault !== 'full disk' || disk.fill));
    for (const [index, fault] of schedule.entries()) {
      const due = ((index + 1) / (schedule.length + 1)) * plan.messages;
      // Some come on the heels of the last, while it is still being made good.
      if (!random.chance(25)) await person.until(`message ${Math.ceil(due)}`, () => mail.sent >= due);
      await sleep(random.between(0, 1000));
      await faults.inflict(fault);
      if (index % 10 === 9) record.note(`${mail.sent} messages, ${index + 1} faults`);
    }
    isHarming = false;
  }

  /** What is left to a person: approvals, and agents that were killed too often in a row. */
  async function attend(): Promise<void> {
    for (; isAttending; await sleep(400)) {
      await jobs.answer();
      for (const agent of await person.agents()) {
        const { id, name, team, status, statusDetail } = agent;
        await jobs.refuseUnlisted(agent);
        if (team || status === 'running') continue;
        record.demand(statusDetail?.includes('gave up'), 'survival', `${name} is ${status}: ${statusDetail}`);
        record.count('agents resumed by the person');
        await person.ask('agents/resume', { agent: id });
      }
    }
  }

  async function wish(): Promise<void> {
    for (let count = 0; count < plan.wishes && isBusy(); count++) await wishes.runOne();
  }

  async function work(): Promise<void> {
    await Promise.all([mail.run(isBusy), wish(), harm()]);
    await mail.audit();
    isAttending = false;
  }

  await Promise.all([work(), attend()]);
  await jobs.audit();
  record.count(
    'kills',
    KILLS.reduce((sum, victim) => sum + record.countOf(`kills of ${victim}`), 0),
  );
  await checkUsersSetUp();
  await checkLeftovers(stage);
}

function keepEvidence(folder: string, box: Sandbox, record: Record): void {
  writeFileSync(path.join(folder, 'controller.log'), box.controllerLog());
  if (record.breaches.length === 0) return;
  const providers = ['.claude/projects', '.codex/sessions'].map((name) => path.join(box.home, name));
  for (const source of [...providers, box.paths.transcripts]) {
    if (existsSync(source)) cpSync(source, path.join(folder, path.basename(source)), { recursive: true });
  }
}
