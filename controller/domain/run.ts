import type { ProviderName } from '../../protocol/agents';
import type {
  CheckLog,
  CheckView,
  DispatchMode,
  FinalCheck,
  ReviewVerdict,
  TaskState,
} from '../../protocol/runs';
import type { SandboxRefusal } from '../../protocol/sandbox';
import type { Omission, WishGroup } from '../../protocol/wishes';
import type { Draft } from './commits/draft';
import type { Rounds } from './rounds';
import type { Stranded } from './stranded';

/**
 * A reason to send a task back to its agent once. At its next `done` the task either passes or is blocked.
 * Only `message` may come several times.
 */
export type Objection = 'new-files' | 'history' | 'no-change' | 'tests-changed' | 'message';

/** Existing tests that a task changed, and without whose change the checks fail. */
export interface TestChange {
  files: string[];
  /** A check that fails with the files as they were. */
  check: string;
  /** The commit that has them as they were. */
  from: string;
  diff: string;
}

/** One agent's assignment. A review uses `working`, `blocked` and, once it has a verdict, `merged`. */
export interface Task {
  id: string;
  kind: 'group' | 'fix' | 'review';
  title: string;
  role: string;
  /** What its group names; for a fix, the groups that it mends. */
  provider?: ProviderName;
  /** What its latest agent was started on. */
  ranOn?: { provider: ProviderName; model: string | null };
  dependsOn: string[];
  /** A group's Markdown, or the findings to fix. */
  text: string;
  checks: CheckView[];
  state: TaskState;
  /** What the last reading of the wish made of it. A `renumbered` group's work goes on under another id. */
  standing: 'planned' | 'dropped' | 'renumbered';
  /** Whether it is a fix that a person asked for, with `team revise`. */
  isRequested: boolean;
  /** The commit that a group's worktree started from. */
  startCommit: string | null;
  /** Whether its checks have been tried on that commit. */
  isMeasured: boolean;
  /** Counts its agents: each round has a fresh one. */
  round: number;
  /** The name of this round's agent, once that has been spawned. */
  agent: string | null;
  /** The round whose agent is still to be stopped, and the worktree removed. */
  leftOver: number | null;
  /** The place in the line for validation; also tells one `done` from the next. */
  submission: number;
  attempts: number;
  /** Failed validations since it was last started or continued. */
  failures: number;
  /** The team's commit that it last conflicted with. */
  conflictWith: string | null;
  /** How often that conflict has come back unresolved. */
  unresolved: number;
  /** What it has been told since its last failed validation, oldest first. */
  objections: Objection[];
  /** What its agent gave with `done --reason`. */
  explanation: string | null;
  /** Files that keep its work from being merged, for a secret or their size. */
  held: string[];
  /** What was found in them. */
  heldFor: string | null;
  /** How often that has come back. */
  holds: number;
  /** New files that its agent did not commit. */
  leftOut: string[];
  /** Files of the set-up or `.worktreeinclude` that its agent changed, and that no commit holds as it left them. */
  withheld: string[];
  /** Work in its worktree that no commit can carry. */
  stranded?: Stranded[];
  /** Whether its last `done` brought no change. */
  isEmpty: boolean;
  testChange: TestChange | null;
  /** The merge that has passed its checks, stored before the team's branch moves to it. */
  passedMerge?: { submission: number; commit: string; testChange: TestChange | null };
  /** How often its agent has rested without a signal. */
  silences: number;
  /** The prompt of its agent that the lead was told about. */
  escalated: string | null;
  summary: string | null;
  /** What its agent has answered to a pull request's threads, by their numbers in its findings. */
  answers?: Record<number, string>;
  /** The latest `done --message` that no hook has refused, and the submission that it came with. */
  message?: Draft & { submission: number };
  /** Why it is blocked. */
  reason: string | null;
  /** How to get back work that was saved when its worktree went. */
  rescue: string | null;
  /** For a review, the commit under review; for a fix, the base's commit to merge in first. */
  commit: string | null;
  verdict: ReviewVerdict | null;
  log: CheckLog | null;
}

/** Mail that the run has decided on, and not yet posted. */
export interface Notice {
  number: number;
  /** A task's agent, or else the lead. */
  task: string | null;
  body: string;
}

/**
 * probing → running → published | handed-over | stopped. `team done` stops a run in either of the first two,
 * and `team revise` or a round for its pull request takes one that has ended back to running.
 */
export type RunPhase = { name: 'probing' } | { name: 'running' } | Ending;

export type Ending =
  /** Its pull request is open. */
  | { name: 'published' }
  /** No pull request could be opened, so a person has to finish. */
  | { name: 'handed-over'; advice: string }
  | { name: 'stopped' };

/** All that a team's way from wish to pull request depends on. Plain data, changed only by pure functions. */
export interface Run {
  /** While it is `probing`, no agent is prompted: genie finds out whether its checkout can run the checks. */
  phase: RunPhase;
  dispatch: DispatchMode;
  reviewers: string[];
  /** What was chosen for them when the team was created, in place of the setting `wishes.reviewer`. */
  reviewer?: { provider: ProviderName; model?: string };
  tasks: Task[];
  /** What the user accepted will not run. */
  omissions: Omission[];
  /** Files that a person lets through in spite of a secret or their size. */
  allowedFiles: string[];
  /** Files that keep the branch from being pushed. */
  held: string[];
  outbox: Notice[];
  /** Numbers notices and submissions. */
  counter: number;
  /** Counts how often it went back to before the final check, to tell an overtaken check or push. */
  epoch: number;
  /** What blocks the team as a whole. */
  blocker: string | null;
  /** What the sandbox refused, while that is the blocker. */
  refused?: SandboxRefusal[];
  /** Set while the blocker is a hook's refusal of the message for a commit on the team's branch. */
  needsMessage?: true;
  /** What was given for that commit, until the final check has made it. */
  message?: Draft;
  /** The refusals that a person has been asked about. */
  answered?: string[];
  /** What the next fix is to repair, and the commit to merge in before it starts. */
  findings: { text: string; mergeFirst: string | null; isRequested?: boolean } | null;
  fixLoops: number;
  /** The request that last asked for changes, so that it has its effect once. */
  lastRevision?: string | null;
  /** The team's commit on which every validation passed, with the base merged in. */
  validated: string | null;
  /** The base's commit that is part of it. */
  baseCommit: string | null;
  /** Each commit that the base was seen at, oldest first, to tell what a force-push has removed. */
  bases: string[];
  /** Whether the validated commit may be published. */
  isApproved: boolean;
  /** The lead's part of the pull request. It stands until the lead gives another. */
  leadText: string | null;
  /** Who gave that text, and what else was asked of the pull request. The title and `isDraft` count once. */
  prWording?: { isByPerson?: boolean; title?: Draft; isDraft?: boolean };
  /** Whether the lead has had its say, or let its turn pass; with `--dispatch lead`, whether it has called for it. */
  isPrWanted: boolean;
  /** How often the lead has rested while the next move was its own. */
  leadSilences: number;
  /** How often an agent has continued or reset something. */
  retries: number;
  /** Whether its agents have been stopped after the end. */
  isClosed: boolean;
  /** Digests of a tree and a suite that passed on it. */
  passed: string[];
  /** Null again as soon as the branch or the checks change. */
  finalCheck: (FinalCheck & CheckLog) | null;
  /** What it has done for its pull request since that was opened. */
  rounds?: Rounds;
}

export function newTask(fields: Pick<Task, 'id' | 'kind' | 'title' | 'role'> & Partial<Task>): Task {
  return {
    dependsOn: [],
    text: '',
    checks: [],
    state: 'waiting',
    standing: 'planned',
    isRequested: false,
    startCommit: null,
    isMeasured: false,
    round: 1,
    agent: null,
    leftOver: null,
    submission: 0,
    attempts: 0,
    failures: 0,
    conflictWith: null,
    unresolved: 0,
    objections: [],
    explanation: null,
    held: [],
    heldFor: null,
    holds: 0,
    leftOut: [],
    withheld: [],
    isEmpty: false,
    testChange: null,
    silences: 0,
    escalated: null,
    summary: null,
    reason: null,
    rescue: null,
    commit: null,
    verdict: null,
    log: null,
    ...fields,
  };
}

export type Group = Pick<WishGroup, 'id' | 'title' | 'dependsOn' | 'checks' | 'role' | 'provider' | 'text'>;

export function groupFields(group: Group): Pick<Task, keyof Group> {
  const { id, title, dependsOn, checks, role, provider, text } = group;
  return {
    id,
    title,
    dependsOn,
    checks: checks.map(untried),
    role: role ?? 'engineer',
    provider: provider ?? undefined,
    text,
  };
}

export function untried(command: string): CheckView {
  return { command, before: null, after: null };
}

export function newRun(groups: Group[], dispatch: DispatchMode, reviewers: string[]): Run {
  return {
    phase: { name: 'running' },
    dispatch,
    reviewers,
    tasks: groups.map((group) => newTask({ kind: 'group', ...groupFields(group) })),
    omissions: [],
    allowedFiles: [],
    held: [],
    outbox: [],
    counter: 0,
    epoch: 0,
    blocker: null,
    findings: null,
    fixLoops: 0,
    validated: null,
    baseCommit: null,
    bases: [],
    isApproved: false,
    leadText: null,
    isPrWanted: false,
    leadSilences: 0,
    retries: 0,
    isClosed: false,
    passed: [],
    finalCheck: null,
  };
}

export function hasEnded({ phase }: Run): boolean {
  return phase.name !== 'probing' && phase.name !== 'running';
}

export function isFinished({ state }: Task): boolean {
  return state === 'merged' || state === 'skipped';
}

export function isUnderWay({ state }: Task): boolean {
  return state === 'working' || state === 'validating';
}

/** Groups and fixes: what changes the code. */
export function workOf(run: Run): Task[] {
  return run.tasks.filter(({ kind }) => kind !== 'review');
}

export function isAllMerged(run: Run): boolean {
  return run.findings === null && workOf(run).every(isFinished);
}

/** A group's checks. They run in order on one set of files, since one may build what the next tests. */
export type Suite = string[];

export function suiteOf({ checks }: Task): Suite {
  return checks.map(({ command }) => command);
}

/** Of these groups, as far as the wish still has them. Each once. */
export function suitesOf(tasks: Task[]): Suite[] {
  const suites = tasks
    .filter(
      ({ standing, state, checks }) => standing === 'planned' && state !== 'skipped' && checks.length > 0,
    )
    .map(suiteOf);
  return [...new Map(suites.map((suite) => [JSON.stringify(suite), suite])).values()];
}

/** What a task must pass: a group its own checks, and all else those of every merged group. */
export function suitesFor(run: Run, task?: Task): Suite[] {
  return suitesOf(task?.kind === 'group' ? [task] : run.tasks.filter(({ state }) => state === 'merged'));
}

/** Groups whose checks are still to be tried on the commit that they started from. */
export function unmeasured(run: Run): Task[] {
  return run.tasks.filter(
    (task) => !task.isMeasured && task.startCommit !== null && suitesOf([task]).length > 0,
  );
}

/**
 * Has a task's checks tried again on its starting commit. A person may have fixed why they
 * failed there, so that failure no longer proves anything.
 */
export function remeasured(task: Task): Task {
  if (isFinished(task) || task.checks.every(({ before }) => before !== 'failed')) return task;
  return { ...task, isMeasured: false, checks: task.checks.map((check) => ({ ...check, before: null })) };
}

export function nameOf({ kind, id }: Pick<Task, 'kind' | 'id'>): string {
  return kind === 'group' ? `group ${id}` : id;
}

/** The task's name, capitalised to open a sentence. */
export function titleOf(task: Task): string {
  const name = nameOf(task);
  return name.charAt(0).toUpperCase() + name.slice(1);
}

/** Unchanged tasks keep their identity, which is how the store knows what to write. */
export function withTask(run: Run, id: string, changes: Partial<Task>): Run {
  return { ...run, tasks: run.tasks.map((task) => (task.id === id ? { ...task, ...changes } : task)) };
}

/** Back to before the final check: a verdict holds only for the commit that it was given on. */
export function unreviewed(run: Run): Run {
  const tasks = run.tasks.map((task): Task => {
    if (task.kind !== 'review' || task.state === 'skipped') return task;
    return { ...task, state: 'skipped', leftOver: isFinished(task) ? task.leftOver : task.round };
  });
  const outbox = run.outbox.filter((notice) => tasks.find(({ id }) => id === notice.task)?.kind !== 'review');
  return {
    ...run,
    tasks,
    outbox,
    epoch: run.epoch + 1,
    validated: null,
    isApproved: false,
    isPrWanted: false,
  };
}

/** Makes the run ready for further work, whether it has ended or not. */
export function reopened(run: Run): Run {
  const wasOver = hasEnded(run);
  const { tasks, ...rest } = unreviewed(run);
  return {
    ...rest,
    phase: wasOver ? { name: 'running' } : run.phase,
    // Groups that `team done` cut off become skipped, so that reopening the run does not restart them.
    tasks: tasks.map((task): Task => (!wasOver || isFinished(task) ? task : { ...task, state: 'skipped' })),
    // A reopened run dispatches by itself, because its lead was stopped and can't ask for the pull request.
    dispatch: wasOver ? 'auto' : run.dispatch,
    // Start at -1, so that the fix that it is reopened for does not count towards `wishes.maxFixLoops`.
    fixLoops: -1,
    blocker: null,
    refused: undefined,
    needsMessage: undefined,
    held: [],
    isClosed: false,
    ...(run.rounds && { rounds: { ...run.rounds, halt: null, waitsFor: null } }),
  };
}

/**
 * The provider of the groups that the findings are about: those whose check has failed, else those that they name,
 * else all. Undefined if these differ.
 */
export function providerOfFix({ tasks, finalCheck }: Run, findings: string): ProviderName | undefined {
  const groups = tasks.filter(({ kind, state }) => kind === 'group' && state === 'merged');
  const failed = finalCheck?.checks.filter(({ result }) => result === 'failed') ?? [];
  const named = [...findings.toLowerCase().matchAll(/\bgroup[ -](\w+(?:\.\w+)*)/g)].map(([, id]) => id);
  const concerned = [
    groups.filter((group) => failed.some(({ command }) => suiteOf(group).includes(command))),
    groups.filter(({ id }) => named.includes(id.toLowerCase())),
  ].find((some) => some.length > 0);
  const [provider, ...others] = new Set((concerned ?? groups).map((group) => group.provider));
  return others.length === 0 ? provider : undefined;
}

export function nextFixId({ tasks }: Run): string {
  return `fix-${tasks.filter(({ kind }) => kind === 'fix').length + 1}`;
}

export function withNotice(run: Run, task: string | null, body: string): Run {
  const number = run.counter + 1;
  return { ...run, counter: number, outbox: [...run.outbox, { number, task, body }] };
}
