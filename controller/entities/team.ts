import { Column, Entity, Index, PrimaryColumn } from 'typeorm';
import type { ProviderName } from '../../protocol/agents';
import type { ParsedParams } from '../../protocol/methods';
import type { Caller } from '../../protocol/methods/define';
import type { TeamPhase } from '../../protocol/teams';
import type { PullRequestReading } from '../domain/pull-request';
import type { PullRequestNotes } from '../domain/rounds';
import type { Stranded } from '../domain/stranded';
import type { Choices } from './agent';

/** The request that a team is being created from, with its environment emptied. */
export interface Creation {
  params: ParsedParams<'teams/create'>;
  caller: Caller;
}

/** A request of a team's agent that was denied because nobody answered. */
export interface Refusal {
  /** Its approval's. */
  id: string;
  agent: string;
  /** The id of the agent's group or fix. */
  group: string | null;
  /** The tool and its input, on one line and without secrets. */
  request: string;
  /** False if it did not even wait. */
  timedOut: boolean;
}

/** A remote, by its name and by the repository that it led to, since either may change. */
export interface RemoteId {
  name: string;
  repository: string;
}

/** A merge of the team's branch at `tip`, for which the base was to move to `commit`. */
export interface MergeRecord {
  tip: string;
  commit: string;
  /** The new files that stayed in the worktree. */
  leftOut: string[];
}

@Entity('teams')
@Index('teams_live_name', ['host', 'name'], { unique: true, where: "phase <> 'disbanded'" })
export class Team {
  @PrimaryColumn('uuid') id!: string;
  @Column('text') host!: string;
  @Column('text') workspace!: string;
  /** The user's linked worktree from which it was created. */
  @Column('text', { nullable: true }) origin!: string | null;
  @Column('text') name!: string;
  @Column('text') phase!: TeamPhase;
  /** Why it is in that phase, such as what blocks it. */
  @Column('text', { nullable: true }) reason!: string | null;
  @Column('text', { nullable: true }) wish!: string | null;
  @Column('text', { nullable: true }) pr!: string | null;
  /** What the follower last read of its pull request. */
  @Column('json', { nullable: true }) prReading!: PullRequestReading | null;
  /** The commit that genie last pushed for it. */
  @Column('text', { nullable: true }) prPushed!: string | null;
  /** Why its pull request needs a person. */
  @Column('text', { nullable: true }) prNeed!: string | null;
  /** What genie has done about its pull request, so that it does nothing twice. */
  @Column('json', { nullable: true }) prNotes!: PullRequestNotes | null;
  @Column('text') worktree!: string;
  @Column('text') branch!: string;
  /** The branch that its own was cut from, and the commit that this was at. */
  @Column('text') base!: string;
  @Column('text') baseCommit!: string;
  /** It was cut from a local commit, which the remote's base need not have. */
  @Column('boolean', { default: false }) startsLocally!: boolean;
  /** The remote that has its base, and gets its pull request. Null until one is known to have the base. */
  @Column('json', { nullable: true }) baseRemote!: RemoteId | null;
  /** The remote that has the branch of its pull request. */
  @Column('json', { nullable: true }) pushRemote!: RemoteId | null;
  /** Whether its agents' commands, and the code that genie runs for it, run in a sandbox. */
  @Column('boolean', { default: false }) isSandboxed!: boolean;
  /** What its agents start with. The model is only for those of this provider. */
  @Column('json', { nullable: true }) choices!: (Choices & { provider: ProviderName }) | null;
  /** Whether `spawn --worktree` made it for one agent, so that it ends with that agent. */
  @Column('boolean', { default: false }) isSolo!: boolean;
  /** Without a wish: the work in its worktree that genie's last commit there had to leave out. */
  @Column('json', { nullable: true }) stranded!: Stranded[] | null;
  /** Oldest first. Each is stored before the base moves, so only git can tell whether it took place. */
  @Column('json', { nullable: true }) merges!: MergeRecord[] | null;
  /** The branch that had all of its work when genie last looked. */
  @Column('text', { nullable: true }) mergedInto!: string | null;
  /** False while its branch and worktree are being made or taken back. */
  @Column('boolean') ready!: boolean;
  /** Set until its worktree is ready to run and its lead has started. */
  @Column('json', { nullable: true }) creation!: Creation | null;
  /** Set once it is disbanded and its worktrees are gone: how to get back what was saved from them. */
  @Column('json', { nullable: true }) rescued!: string[] | null;
  /** Set from a request's time-out until a person acts. Meanwhile its requests are refused at once. */
  @Column('timestamptz', { nullable: true }) nobodyHomeSince!: Date | null;
  /** The first ones, and how many there were in all. */
  @Column('json', { nullable: true }) refusals!: { listed: Refusal[]; count: number } | null;
  /** The request that created it. */
  @Column('uuid', { nullable: true }) requestId!: string | null;
  @Column('timestamptz') createdAt!: Date;
}
