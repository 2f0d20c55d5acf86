import type { Check, DispatchMode, ReviewVerdict, TaskState } from '../../protocol/runs';
import type { WishGroup } from '../../protocol/wishes';

/** One agent's assignment. A review uses `working`, `blocked` and, once it has a verdict, `merged`. */
export interface Task {
  id: string;
  kind: 'group' | 'fix' | 'review';
  title: string;
  role: string;
  dependsOn: string[];
  /** A group's Markdown, or the findings to fix. */
  text: string;
  validation: string | null;
  state: TaskState;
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
  unresolved?: number;
  /** How often its agent has rested without a signal. */
  silences: number;
  /** The prompt of its agent that the lead was told about. */
  escalated: string | null;
  summary: string | null;
  /** Why it is blocked. */
  reason: string | null;
  /** How to get back work that was saved when its worktree went. */
  rescue: string | null;
  /** For a review, the commit under review; for a fix, the base's commit to merge in first. */
  commit: string | null;
  verdict: ReviewVerdict | null;
  /** Missing until a validation has run. */
  check?: Check;
}

/** Mail that the run has decided on, and not yet posted. */
export interface Notice {
  number: number;
  /** A task's agent, or else the lead. */
  task: string | null;
  body: string;
}

/** All that a team's way from wish to pull request depends on. Plain data, changed only by pure functions. */
export interface Run {
  dispatch: DispatchMode;
  reviewers: string[];
  tasks: Task[];
  outbox: Notice[];
  /** Numbers notices and submissions. */
  counter: number;
  /** Counts how often it went back to before the final check, to tell an overtaken check or push. */
  epoch: number;
  /** What blocks the team as a whole. */
  blocker: string | null;
  /** What the next fix is to repair, and the commit to merge in before it starts. */
  findings: { text: string; mergeFirst: string | null } | null;
  fixLoops: number;
  /** The request that last asked for changes, so that it has its effect once. */
  lastRevision?: string | null;
  /** The team's commit on which every validation passed, with the base merged in. */
  validated: string | null;
  /** The base's commit that is part of it. */
  baseCommit: string | null;
  /** Whether that commit may be published. */
  isApproved: boolean;
  /** The lead's part of the pull request. It stands until the lead gives another. */
  leadText: string | null;
  /** Whether the lead has had its say, or let its turn pass; with `--dispatch lead`, whether it has called for it. */
  isPrWanted: boolean;
  /** How often the lead has rested while the next move was its own. */
  leadSilences: number;
  /** How often an agent has continued or reset something. */
  retries: number;
  /** Set at the end: how to finish by hand, or empty where a pull request was opened. */
  outcome: string | null;
  /** Whether its agents have been stopped after the end. */
  isClosed: boolean;
  /** Digests of a tree and a command that passed on it. */
  passed: string[];
  /** Missing until the final check has had to run a validation. */
  finalCheck?: Check;
}

export function newTask(fields: Pick<Task, 'id' | 'kind' | 'title' | 'role'> & Partial<Task>): Task {
  return {
    dependsOn: [],
    text: '',
    validation: null,
    state: 'waiting',
    round: 1,
    agent: null,
    leftOver: null,
    submission: 0,
    attempts: 0,
    failures: 0,
    conflictWith: null,
    silences: 0,
    escalated: null,
    summary: null,
    reason: null,
    rescue: null,
    commit: null,
    verdict: null,
    ...fields,
  };
}

export type Group = Pick<WishGroup, 'id' | 'title' | 'dependsOn' | 'validation' | 'role' | 'text'>;

export function groupFields({
  id,
  title,
  dependsOn,
  validation,
  role,
  text,
}: Group): Pick<Task, keyof Group> {
  return { id, title, dependsOn, validation, role: role ?? 'engineer', text };
}

export function newRun(groups: Group[], dispatch: DispatchMode, reviewers: string[]): Run {
  return {
    dispatch,
    reviewers,
    tasks: groups.map((group) => newTask({ kind: 'group', ...groupFields(group) })),
    outbox: [],
    counter: 0,
    epoch: 0,
    blocker: null,
    findings: null,
    fixLoops: 0,
    validated: null,
    baseCommit: null,
    isApproved: false,
    leadText: null,
    isPrWanted: false,
    leadSilences: 0,
    retries: 0,
    outcome: null,
    isClosed: false,
    passed: [],
  };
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

export interface Validation {
  /** The groups that name it. */
  groups: string[];
  script: string;
}

/** What a task must pass: a group its own validation, and all else those of every merged group. */
export function validationsOf(run: Run, task?: Task): Validation[] {
  const sources = task?.kind === 'group' ? [task] : run.tasks.filter(({ state }) => state === 'merged');
  const scripts = new Set(sources.flatMap(({ validation }) => validation ?? []));
  return [...scripts].map((script) => ({
    script,
    groups: sources.filter(({ validation }) => validation === script).map(({ id }) => id),
  }));
}

export function nameOf({ kind, id }: Task): string {
  return kind === 'group' ? `group ${id}` : id;
}

/** Unchanged tasks keep their identity, which is how the store knows what to write. */
export function withTask(run: Run, id: string, changes: Partial<Task>): Run {
  return { ...run, tasks: run.tasks.map((task) => (task.id === id ? { ...task, ...changes } : task)) };
}

export function withNotice(run: Run, task: string | null, body: string): Run {
  const number = run.counter + 1;
  return { ...run, counter: number, outbox: [...run.outbox, { number, task, body }] };
}
